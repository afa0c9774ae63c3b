// SPDX-License-Identifier: GPL-2.0
/* libkmod says what modprobe would load. We load those one by one, to know which to unload. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/messages.h"
#include "common/signals.h"
#include "common/status.h"
#include "system/child.h"
#include "system/debugfs.h"
#include "system/loader.h"

#define UNLOAD_TRIES	50	/* a close or an unmount may drop its reference a little later */

struct part {
	struct driver module;
	struct claim *claim;
	const char *parameters;
};

static GList *parts;
/* Claims, each before those that its module depends on. A part's is here while we have it loaded. */
static GList *claims;
static GList *our_claims;	/* likewise, for sdepot's own modules, which go last */
static GList *loading;		/* names, since soft dependencies may form a circle */

static struct part *part_named(const char *name)
{
	for (GList *at = parts; at; at = at->next)
		if (!strcmp(((struct part *)at->data)->module.name, name))
			return at->data;
	return NULL;
}

bool is_under_test(const char *module)
{
	return part_named(module);
}

static void lock_or_stop(void)
{
	while (!claims_lock())
		stop_if_signalled();
}

static bool is_in(const GList *list, const char *name)
{
	for (; list; list = list->next)
		if (!strcmp(((struct claim *)list->data)->module, name))
			return true;
	return false;
}

static bool is_claimed(const char *name)
{
	return is_in(claims, name) || is_in(our_claims, name) || part_named(name);
}

static struct claim *share(const char *name)
{
	struct claim *claim = claim_take(name, false);

	if (!claim)
		fail("%s is needed, but another 'sdepot leaks' is testing it; wait until that ends",
		     name);
	claims = g_list_prepend(claims, claim);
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
	share(name);
}

static bool load(const struct driver *module, bool optional);

static bool provide(const struct driver *user, const char *name, bool optional)
{
	const struct part *part = part_named(name);
	struct driver module;
	bool ready = true;

	if (g_list_find_custom(loading, name, (GCompareFunc)strcmp))
		return true;
	/* The parts are loaded in turn anyway, and one that has just failed must not get a second try. */
	if (part)
		return is_loaded(name) || (optional && is_in(claims, name)) ||
		       load(&part->module, false);
	lock_or_stop();
	if (is_loaded(name)) {
		share_loaded(name);
	} else if (!optional || !is_claimed(name)) {
		module = dependency_find(user, name);
		if (!module.name && !optional)
			fail("%s needs the module %s; load that first", user->path, name);
		ready = module.name && load(&module, optional);
	}
	claims_unlock();
	return ready;
}

static bool provide_all(const struct driver *user, GStrv names, bool optional)
{
	bool ready = true;

	for (char **name = names; *name && ready; name++)
		ready = provide(user, *name, optional) || (optional && !part_named(*name));
	g_strfreev(names);
	return ready;
}

static bool insert(const struct driver *module, bool optional)
{
	const struct part *part = part_named(module->name);

	/* A soft dependency may need it, and so have loaded it. */
	if (is_loaded(module->name) && is_in(claims, module->name))
		return true;
	if (!part)
		return module_insert(module, share(module->name), "", optional);
	claims = g_list_prepend(g_list_remove(claims, part->claim), part->claim);
	return module_insert(module, part->claim, part->parameters, failures_are_expected());
}

static bool load(const struct driver *module, bool optional)
{
	g_autofree char *needed = modinfo(module->module, "depends");
	bool loaded;

	loading = g_list_prepend(loading, module->name);
	loaded = provide_all(module, g_strsplit(g_strdelimit(needed, "-", '_'), ",", 0), false) &&
		 provide_all(module, soft_dependencies(module, false), true) &&
		 insert(module, optional) &&
		 provide_all(module, soft_dependencies(module, true), true);
	loading = g_list_delete_link(loading, loading);
	return loaded;
}

void load_ours(const char *name)
{
	struct driver module;
	struct utsname system;

	lock_or_stop();
	if (is_loaded(name)) {
		share_loaded(name);
	} else {
		module = module_find(name);
		uname(&system);
		if (!module.name)
			fail("%s.ko is missing for kernel %s; install sdepot-dkms and linux-headers-%s, or run 'make' in the checkout",
			     name, system.release, system.release);
		if (!load(&module, false))
			exit(EXIT_ERROR);
	}
	our_claims = g_list_concat(g_steal_pointer(&claims), our_claims);
	claims_unlock();
}

/* Call this before looking whether the module is loaded, or the answer may not last. */
void driver_add_part(const struct driver *module)
{
	struct part part = { *module, .parameters = "" };

	lock_or_stop();
	part.claim = claim_take(module->name, true);
	claims_unlock();
	if (!part.claim)
		fail("another sdepot is already testing or using %s; wait until that ends",
		     module->name);
	parts = g_list_append(parts, g_memdup2(&part, sizeof(part)));
}

/* They are for the first part. */
void driver_set_parameters(const char *parameters)
{
	((struct part *)parts->data)->parameters = parameters;
}

/* Load the parts that are not loaded. If this fails, some may be loaded all the same. */
bool driver_load(void)
{
	for (GList *at = parts; at; at = at->next) {
		const struct driver *module = &((struct part *)at->data)->module;

		if (module->path && !is_loaded(module->name) && !load(module, false))
			return false;
	}
	return true;
}

/* Someone may have started a watch or made a depot without this program, and so with no claim. */
static bool has_users(const char *name)
{
	g_autoptr(GPtrArray) depots = depots_with(strcmp(name, "sdepot") ? "verdict" : "stats");

	return (!strcmp(name, "sdepot") || !strcmp(name, "sdepot_watch")) && depots->len;
}

/* Return whether it was unloaded. */
static bool unload_if_temporary(const struct claim *claim)
{
	bool is_ours = g_str_has_prefix(claim->module, "sdepot");
	g_autofree char *holders = NULL;
	int err;

	if (!may_clean_up() || !claim_is_temporary(claim) || !claim_is_last(claim) ||
	    has_users(claim->module))
		return false;
	/* Waiting does not help against another module. */
	holders = module_holders(claim->module);
	err = module_remove(claim, holders ? 1 : is_ours ? 3 : UNLOAD_TRIES);
	if (err && !is_ours)
		complain("%s stays loaded: %s", claim->module, removal_error(err));
	return !err;
}

/* Give up the first claim of @list. Return whether its module was unloaded. */
static bool drop_first(GList **list)
{
	struct claim *claim = (*list)->data;
	bool unloaded = false;

	*list = g_list_delete_link(*list, *list);
	/* Without the lock, so that a driver whose exit hangs does not stop other runs. */
	if (part_named(claim->module))
		return unload_if_temporary(claim);
	if (claims_lock()) {
		unloaded = unload_if_temporary(claim);
		claim_release(claim);
		claims_unlock();
	}
	return unloaded;
}

static bool has_loaded_part(void)
{
	for (GList *at = claims; at; at = at->next)
		if (part_named(((struct claim *)at->data)->module))
			return true;
	return false;
}

/*
 * Unload the parts, and what we loaded on top of them. Return as module_remove() does, and on a
 * failure set @stuck to the part's name.
 */
int driver_unload(const char **stuck)
{
	while (has_loaded_part()) {
		const struct claim *claim = claims->data;
		int err = part_named(claim->module) ? module_remove(claim, UNLOAD_TRIES) : 0;

		if (err) {
			*stuck = claim->module;
			return err;
		}
		drop_first(&claims);
	}
	return 0;
}

/* Unload what we loaded for the driver, unless another run needs it. Return whether there was any. */
bool unload_dependencies(void)
{
	bool any = false;

	while (claims)
		any |= drop_first(&claims);
	return any;
}

/* Give up every claim, and unload each temporary module that no other process needs. */
void unload_temporary(void)
{
	unload_dependencies();
	while (our_claims)
		drop_first(&our_claims);
	for (GList *at = parts; at; at = at->next)
		g_clear_pointer(&((struct part *)at->data)->claim, claim_release);
}

void unload_at_exit(void)
{
	atexit(unload_temporary);
}

/* Let our own modules stay loaded. */
void keep_loaded(void)
{
	for (GList *at = our_claims; at; at = at->next)
		claim_set_temporary(at->data, false);
}
