// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/signals.h"
#include "system/child.h"
#include "system/health.h"
#include "system/insertion.h"
#include "system/kmsg.h"

#define MISMATCH ": (disagrees about version|Unknown symbol|version magic)"

struct insertion {
	const char *path, *parameters;
};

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

/*
 * Exit if the kernel refused the file itself. Return if the module's own code may have run: with
 * MODVERSIONS, the kernel takes a module of another release whose symbols still fit.
 */
static void explain_refusal(const struct driver *driver, int log, int err, bool mismatched)
{
	g_autofree char *built_for = modinfo(driver->module, "vermagic");
	struct utsname system;

	uname(&system);
	built_for[strcspn(built_for, " ")] = '\0';
	if (err == EKEYREJECTED || err == ENOKEY || (err == EPERM && locked_down()))
		fail("%s is not signed with a key that this kernel trusts, as Secure Boot requires; sign it, as 'man sdepot' describes",
		     driver->path);
	if (strcmp(built_for, system.release) && (err == ENOEXEC || mismatched))
		fail("%s was built for kernel %s, but this is %s; build it again", driver->path,
		     built_for, system.release);
	complain("the kernel refused %s: %s", driver->path, kmsg_explain(log, driver->name, err));
}

/* A helper has closed the files that libkmod kept open, so it needs a context of its own. */
static int insert_in_helper(const void *arg)
{
	const struct insertion *insertion = arg;
	struct kmod_module *module;
	int err = kmod_module_new_from_path(bare_context(), insertion->path, &module);

	if (!err)
		err = caught_signal ? -EINTR :
				      kmod_module_insert_module(module, 0, insertion->parameters);
	/* An init function may return any number, but an exit status has only eight bits. */
	return MIN(abs(err), 255);
}

static bool insert_file(const struct driver *driver, const struct claim *claim,
			const char *parameters, bool may_fail)
{
	const char *configured = kmod_module_get_options(module_configured(driver->name));
	g_autofree char *all = g_strjoin(" ", configured ?: "", parameters, NULL);
	int log = kmsg_open(), same_log = kmsg_open();
	int err = run_in_helper(insert_in_helper,
				&(struct insertion){ kmod_module_get_path(driver->module), all });
	/* EEXIST comes from an init function, or means that someone else loaded the module first. */
	bool loaded = !err || (err > 0 && is_loaded(driver->name));

	claim_set_temporary(claim, err <= 0);
	if (err < 0)
		complain("the load of %s %s", driver->name,
			 err == HELPER_STUCK ? "is stuck in the kernel" : "was killed");
	stop_if_signalled();
	if (err > 0 && !loaded && !may_fail)
		explain_refusal(driver, log, err, kmsg_has(same_log, MISMATCH));
	close(same_log);
	close(log);
	return loaded;
}

/* As modprobe does, run the "install" line in place of the load. */
static bool run_install_line(const struct driver *driver, const struct claim *claim,
			     const char *line, const char *parameters, bool may_fail)
{
	g_autofree char *variable = g_strconcat("MODPROBE_MODULE=", driver->name, NULL);
	g_autoptr(GString) script = g_string_new(line);
	bool succeeded;

	g_string_replace(script, "$CMDLINE_OPTS", parameters, 0);
	succeeded = child_succeeded(
		child_start((char *[]){ "env", variable, "/bin/sh", "-c", script->str, NULL }, true),
		"the install line");
	claim_set_temporary(claim, is_loaded(driver->name));
	stop_if_signalled();
	if (!driver->path || is_loaded(driver->name))
		return succeeded;
	if (!may_fail)
		complain("modprobe.d has 'install %s %s', which did not load it; to pass that by, give the path %s",
			 driver->name, line, driver->path);
	return false;
}

/* Return false after an oops, or after a failure, of which it complains unless it @may_fail. */
bool module_insert(const struct driver *driver, const struct claim *claim, const char *parameters,
		   bool may_fail)
{
	const char *line = driver->is_file ? NULL :
		kmod_module_get_install_commands(module_configured(driver->name));

	stop_if_signalled();
	if (!may_clean_up())
		return false;
	if (line)
		return run_install_line(driver, claim, line, parameters, may_fail);
	/* With no file, it is built in. */
	return !driver->path || insert_file(driver, claim, parameters, may_fail);
}

/* libkmod would cut the name at a dot. */
static int remove_in_helper(const void *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? errno : 0;
}

/* Return 0, an errno, HELPER_KILLED or HELPER_STUCK. EAGAIN means that it is in use. */
int module_remove(const struct claim *claim, int tries)
{
	int err;

	claim_set_temporary(claim, false);
	while ((err = run_in_helper(remove_in_helper, claim->module)) == EAGAIN && --tries &&
	       may_clean_up())
		g_usleep(G_USEC_PER_SEC / 10);
	return err == ENOENT ? 0 : err;
}

const char *removal_error(int err)
{
	return err == HELPER_STUCK ? "its unload is stuck in the kernel" :
	       err == HELPER_KILLED ? "its unload was killed" :
	       err == EAGAIN ? "it is in use" : strerror(err);
}

/* The modules that use its symbols, with commas between, or NULL if there is none. */
char *module_holders(const char *name)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/holders", name);
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	GString *all = g_string_new(NULL);
	const char *holder;

	while (dir && (holder = g_dir_read_name(dir)))
		g_string_append_printf(all, "%s%s", all->len ? ", " : "", holder);
	return g_string_free(all, !all->len);
}
