// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/text.h"
#include "system/debugfs.h"
#include "system/modinfo.h"

static char *root;

bool debugfs_is_copy(void)
{
	return getenv("SDEPOT_DEBUGFS");
}

/* Find our folder in debugfs, or the copy of it that SDEPOT_DEBUGFS names. */
void need_debugfs(void)
{
	const struct mntent *mount;
	FILE *mounts;

	if (root)
		return;
	root = getenv("SDEPOT_DEBUGFS");
	if (root && access(root, R_OK))
		fail("cannot read %s, which SDEPOT_DEBUGFS names: %m", root);
	if (root)
		return;
	if (geteuid())
		fail("only root may look into the kernel; run this with sudo");
	mounts = setmntent("/proc/mounts", "re");
	while (mounts && !root && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "debugfs"))
			root = g_build_filename(mount->mnt_dir, "sdepot", NULL);
	if (!root)
		fail("debugfs is not mounted; run 'mount -t debugfs none /sys/kernel/debug'");
	endmntent(mounts);
}

char *depot_file(const char *depot, const char *file)
{
	need_debugfs();
	return g_build_filename(root, depot, file, NULL);
}

FILE *depot_open(const char *depot, const char *file)
{
	g_autofree char *path = depot_file(depot, file);
	FILE *opened = fopen(path, "re");

	if (!opened)
		fail("cannot open %s: %s", path, strerror(errno));
	return opened;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

/* The names of the depots that have @file: "dump" for a ledger, "verdict" for a watch. */
GPtrArray *depots_with(const char *file)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = NULL;
	const char *name;

	need_debugfs();
	dir = g_dir_open(root, 0, NULL);
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = depot_file(name, file);

		if (!access(path, F_OK))
			g_ptr_array_add(names, g_strdup(name));
	}
	g_ptr_array_sort(names, by_text);
	return names;
}

static char *joined(GPtrArray *names)
{
	g_ptr_array_add(names, NULL);
	return g_strjoinv(", ", (char **)names->pdata);
}

/* Return the name of the depot of a module's watch, or NULL if there is none. */
char *watch_named(const char *module)
{
	g_autofree char *name = g_strdelimit(g_strdup(module), "-", '_');
	g_autoptr(GPtrArray) all = depots_with("verdict");
	const char *found = NULL;

	for (unsigned int i = 0; i < all->len; i++) {
		const char *depot = all->pdata[i];

		/* The exact name wins. */
		if (g_str_has_prefix(depot, WATCH_PREFIX) &&
		    (found ? !strcmp(depot + strlen(WATCH_PREFIX), name) :
			     same_module(depot + strlen(WATCH_PREFIX), name)))
			found = depot;
	}
	return g_strdup(found);
}

/*
 * Of the depots that have @file, find the one that the user means. @typed is its name or that of
 * a watched module, and may be NULL if there is only one.
 */
char *depot_find(const char *typed, const char *file)
{
	g_autoptr(GPtrArray) all = depots_with(file);
	g_autoptr(GPtrArray) alike = g_ptr_array_new();
	g_autofree char *name = g_strstrip(g_strdup(typed ?: ""));
	g_autofree char *ledger = g_strconcat(name, ".ledger", NULL);
	const char *kind = !strcmp(file, "dump") ? "watched module or ledger" :
			   !strcmp(file, "verdict") ? "watched module" : "depot";
	char *watch;

	for (unsigned int i = 0; i < all->len; i++) {
		if (!strcmp(all->pdata[i], name))
			return g_strdup(name);
		if (!typed || same_name(all->pdata[i], name))
			g_ptr_array_add(alike, all->pdata[i]);
	}
	/* That is what a ledger is called if a plain depot has its name. */
	for (unsigned int i = 0; i < all->len && !alike->len; i++)
		if (same_name(all->pdata[i], ledger))
			g_ptr_array_add(alike, all->pdata[i]);
	if (alike->len == 1)
		return g_strdup(alike->pdata[0]);
	if (alike->len)
		fail("name one of these: %s", joined(alike));
	if (!all->len)
		fail("there is no %s; start with 'sdepot watch MODULE'", kind);
	watch = watch_named(strstr(name, ".ko") ? module_name_of(name) : name);
	if (!watch)
		fail("no %s is called '%s'; there is: %s", kind, name, joined(all));
	return watch;
}
