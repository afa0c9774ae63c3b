// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/signals.h"
#include "common/status.h"
#include "system/child.h"
#include "system/claims.h"
#include "system/debugfs.h"
#include "system/health.h"
#include "system/kmsg.h"
#include "system/loader.h"

#define UNLOAD_TRIES	50	/* a close or an unmount may drop its reference a little later */

struct insertion {
	const char *path, *parameters;
};

static GList *claims;		/* each module comes before those that it depends on */
static struct claim *driver_claimed;

bool is_loaded(const char *name)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/initstate", name);

	return !access(path, F_OK);
}

static bool locked_down(void)
{
	g_autofree char *mode = NULL;

	return g_file_get_contents("/sys/kernel/security/lockdown", &mode, NULL, NULL) &&
	       !strstr(mode, "[none]");
}

/* After an oops or a hang, a lock may be held for ever, and any change may hang on it too. */
bool may_clean_up(void)
{
	return !kernel_oopsed() && !a_child_is_stuck();
}

/* Exit if the kernel refused the file itself. Return if the module's own code may have run. */
static void explain_refusal(struct kmod_module *module, const char *name, int log, int err)
{
	const char *path = kmod_module_get_path(module);
	g_autofree char *built_for = modinfo(module, "vermagic");
	struct utsname system;

	uname(&system);
	built_for[strcspn(built_for, " ")] = '\0';
	if (err == EKEYREJECTED || err == ENOKEY || (err == EPERM && locked_down()))
		fail("%s is not signed with a key that this kernel trusts, as Secure Boot requires; sign it, as 'man sdepot' describes",
		     path);
	if (strcmp(built_for, system.release))
		fail("%s was built for kernel %s, but this is %s; build it again", path, built_for,
		     system.release);
	complain("the kernel refused %s: %s", path, kmsg_explain(log, name, err));
}

/* A helper has closed the files that libkmod kept open, so it needs a context of its own. */
static struct kmod_ctx *helper_context(void)
{
	struct kmod_ctx *context = kmod_new(NULL, (const char *[]){ NULL });

	if (context)
		kmod_set_log_priority(context, 0);
	return context;
}

static int insert_in_helper(const void *arg)
{
	const struct insertion *insertion = arg;
	struct kmod_module *module;
	int err = kmod_module_new_from_path(helper_context(), insertion->path, &module);

	if (!err)
		err = caught_signal ? -EINTR :
				      kmod_module_insert_module(module, 0, insertion->parameters);
	/* An init function may return any number, but an exit status has only eight bits. */
	return MIN(abs(err), 255);
}

static int remove_in_helper(const void *name)
{
	struct kmod_module *module;

	return -(kmod_module_new_from_name(helper_context(), name, &module) ?:
		 kmod_module_remove_module(module, 0));
}

/* Return false after a complaint, or after an oops. */
static bool insert(struct kmod_module *module, const struct claim *claim, const char *parameters)
{
	g_autofree char *all =
		g_strjoin(" ", kmod_module_get_options(module) ?: "", parameters, NULL);
	int log, err;
	bool loaded;

	stop_if_signalled();
	if (!may_clean_up())
		return false;
	log = kmsg_open();
	err = run_in_helper(insert_in_helper,
			    &(struct insertion){ kmod_module_get_path(module), all });
	/* EEXIST comes from an init function, or means that someone else loaded the module first. */
	loaded = !err || (err > 0 && is_loaded(claim->module));
	claim_set_temporary(claim, err <= 0);
	if (err < 0)
		complain("the load of %s %s", claim->module,
			 err == HELPER_STUCK ? "is stuck in the kernel" : "was killed");
	stop_if_signalled();
	if (err > 0 && !loaded)
		explain_refusal(module, claim->module, log, err);
	close(log);
	return loaded;
}

static void lock_or_stop(void)
{
	while (!claims_lock())
		stop_if_signalled();
}

static bool is_claimed(const char *name)
{
	for (GList *at = claims; at; at = at->next)
		if (!strcmp(((struct claim *)at->data)->module, name))
			return true;
	return false;
}

static struct claim *share(const char *name)
{
	struct claim *claim = claim_take(name, false);

	if (!claim)
		fail("%s is needed, but another 'sdepot leaks' is testing it; wait until that ends",
		     name);
	return claim;
}

/* Claim a loaded module and all that it uses, since we may be the last to need them. */
static void share_loaded(const char *name)
{
	g_autofree char *pattern = g_strdup_printf("/sys/module/*/holders/%s", name);
	glob_t found = {};

	if (is_claimed(name))
		return;
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *used = found.gl_pathv[i] + strlen("/sys/module/");

		share_loaded(strsep(&used, "/"));
	}
	globfree(&found);
	claims = g_list_prepend(claims, share(name));
}

static bool load_shared(struct kmod_module *module, const char *name);

/* Load them one by one, and not as modprobe would, so that we know which to unload. */
static bool load_dependencies(struct kmod_module *module)
{
	g_autofree char *list = modinfo(module, "depends");
	g_auto(GStrv) names = g_strsplit(g_strdelimit(list, "-", '_'), ",", 0);

	for (char **name = names; *name; name++) {
		struct kmod_module *needed;

		if (is_loaded(*name)) {
			share_loaded(*name);
			continue;
		}
		needed = dependency_find(module, *name);
		if (!needed || !kmod_module_get_path(needed))
			fail("%s needs the module %s; load that first",
			     kmod_module_get_path(module), *name);
		if (!load_shared(needed, *name))
			return false;
	}
	return true;
}

static bool load_shared(struct kmod_module *module, const char *name)
{
	if (!load_dependencies(module))
		return false;
	claims = g_list_prepend(claims, share(name));
	return insert(module, claims->data, "");
}

void load_ours(const char *name)
{
	struct kmod_module *module;
	struct utsname system;

	lock_or_stop();
	if (is_loaded(name)) {
		share_loaded(name);
	} else {
		module = module_find(name);
		uname(&system);
		if (!module)
			fail("%s.ko is missing for kernel %s; install sdepot-dkms and linux-headers-%s, or run 'make' in the checkout",
			     name, system.release, system.release);
		if (!load_shared(module, name))
			exit(EXIT_ERROR);
	}
	claims_unlock();
}

/* Call this before looking whether the driver is loaded, or the answer may not last. */
void driver_claim(const struct driver *driver)
{
	lock_or_stop();
	driver_claimed = claim_take(driver->name, true);
	claims_unlock();
	if (!driver_claimed)
		fail("another sdepot is already testing or using %s; wait until that ends",
		     driver->name);
}

/* Return false after a complaint, or after an oops. */
bool driver_load(const struct driver *driver, const char *parameters)
{
	bool ready;

	lock_or_stop();
	ready = load_dependencies(driver->module);
	claims_unlock();
	return ready && insert(driver->module, driver_claimed, parameters);
}

/* Return 0, an errno, HELPER_KILLED or HELPER_STUCK. */
static int unload(const struct claim *claim, int tries)
{
	int err;

	claim_set_temporary(claim, false);
	while ((err = run_in_helper(remove_in_helper, claim->module)) == EAGAIN && --tries &&
	       may_clean_up())
		g_usleep(G_USEC_PER_SEC / 10);
	return err == ENOENT ? 0 : err;
}

static const char *unload_error(int err)
{
	return err == HELPER_STUCK ? "its unload is stuck in the kernel" :
	       err == HELPER_KILLED ? "its unload was killed" :
	       err == EAGAIN ? "it is in use" : strerror(err);
}

/* Return false after a complaint, or after an oops. */
bool driver_unload(const struct driver *driver)
{
	int err;

	if (!may_clean_up())
		return false;
	err = unload(driver_claimed, UNLOAD_TRIES);
	if (err == EAGAIN)
		complain("%s is in use, and stays loaded; have the command close or unmount all that uses it, and run 'rmmod %s'",
			 driver->name, driver->name);
	else if (err)
		complain("%s cannot be unloaded: %s", driver->name, unload_error(err));
	return !err;
}

/* Someone may have started a watch or made a depot without this program, and so with no claim. */
static bool has_users(const char *name)
{
	g_autoptr(GPtrArray) depots = depots_with(strcmp(name, "sdepot") ? "verdict" : "stats");

	return (!strcmp(name, "sdepot") || !strcmp(name, "sdepot_watch")) && depots->len;
}

static void unload_if_temporary(const struct claim *claim)
{
	bool is_ours = g_str_has_prefix(claim->module, "sdepot");
	int err;

	if (!may_clean_up() || !claim_is_temporary(claim) || !claim_is_last(claim) ||
	    has_users(claim->module))
		return;
	err = unload(claim, is_ours ? 3 : UNLOAD_TRIES);
	if (err && !is_ours)
		complain("%s stays loaded: %s", claim->module, unload_error(err));
}

/* Give up every claim, and unload each temporary module that no other process needs. */
void unload_temporary(void)
{
	/* Without the lock, so that a driver whose exit hangs does not stop other runs. */
	if (driver_claimed)
		unload_if_temporary(driver_claimed);
	if (claims && claims_lock()) {
		for (GList *at = claims; at; at = at->next)
			unload_if_temporary(at->data);
		g_clear_list(&claims, (GDestroyNotify)claim_release);
		claims_unlock();
	}
	g_clear_pointer(&driver_claimed, claim_release);
}

void unload_at_exit(void)
{
	atexit(unload_temporary);
}

/* Let the modules that are claimed so far stay loaded. */
void keep_loaded(void)
{
	for (GList *at = claims; at; at = at->next)
		claim_set_temporary(at->data, false);
}
