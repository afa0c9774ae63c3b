// SPDX-License-Identifier: GPL-2.0
/* The list of watched modules, and the commands that change it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "frames.h"
#include "system.h"

#define WATCHER	"sdepot_watch"
#define LIST	"/sys/module/" WATCHER "/parameters/modules"

static GStrv watched(void)
{
	g_autofree char *list = NULL;

	g_file_get_contents(LIST, &list, NULL, NULL);
	return g_strsplit(list ? g_strstrip(list) : "", ",", 0);
}

bool is_watched(const char *module)
{
	g_auto(GStrv) names = watched();

	for (char **name = names; *name; name++)
		if (same_name(*name, module))
			return true;
	return false;
}

/* The list is written whole, so two of us take turns. 0 or an errno. */
static int change_list(const char *module, bool add)
{
	g_autoptr(GString) list = g_string_new(add ? module : "");
	int lock = open(LIST, O_RDONLY | O_CLOEXEC), err;
	g_auto(GStrv) names = NULL;

	flock(lock, LOCK_EX);
	names = watched();
	for (char **name = names; *name; name++)
		if (!same_name(*name, module))
			g_string_append_printf(list, ",%s", *name);
	err = try_parameter(WATCHER, "modules", list->str);
	close(lock);
	return err;
}

void watch_add(const char *module)
{
	int err;

	load_ours(WATCHER);
	err = change_list(module, true);
	if (err)
		fail("cannot watch %s: %s", module,
		     err == E2BIG ? "32 modules are watched already" :
				    g_strdup_printf("%s; dmesg may say why", strerror(err)));
}

bool watch_remove(const char *module, bool clear)
{
	int err = change_list(module, false) ?: clear ? try_parameter(WATCHER, "clear", module) : 0;

	if (err && err != ENOENT)
		complain("cannot stop watching %s: %s", module,
			 err == EBUSY ? "'sdepot record' is using it" : strerror(err));
	return !err;
}

static const char *temporary;

static void remove_temporary(void)
{
	watch_remove(temporary, true);
}

void watch_until_exit(const char *module)
{
	if (watch_named(module))
		fail("%s has results from 'sdepot watch'; read them with 'sdepot report %s', and drop them with 'sdepot unwatch %s'",
		     module, module, module);
	watch_add(module);
	temporary = module;
	atexit(remove_temporary);
}

int cmd_watch(void)
{
	need_debugfs();
	unload_at_exit();
	for (char **arg = options.args; *arg; arg++) {
		g_autofree char *module = module_name_of(*arg);

		watch_add(module);
		keep_loaded();
		if (!strcmp(module, "*"))
			puts("Watching the whole kernel from now on.");
		else if (is_loaded(watch_named(module) + strlen(WATCH_PREFIX)))
			printf("Watching %s from now on.\n", module);
		else
			printf("Watching %s, which is not loaded yet.\n", module);
	}
	return 0;
}

int cmd_unwatch(void)
{
	for (char **arg = options.args; *arg; arg++) {
		g_autofree char *depot = depot_find(*arg, "verdict");

		if (!watch_remove(depot + strlen(WATCH_PREFIX), !options.keep))
			return EXIT_ERROR;
	}
	return 0;
}

int cmd_mark(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");

	set_parameter("sdepot", "mark", depot);
	return 0;
}
