// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/signals.h"
#include "common/text.h"
#include "system/debugfs.h"
#include "system/kmsg.h"
#include "system/loader.h"
#include "system/parameters.h"
#include "system/watches.h"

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

/* Return 0 or an errno. The lock stops two processes from overwriting each other's change. */
static int change_list(const char *module, bool add)
{
	g_autoptr(GString) list = g_string_new(add ? module : "");
	int lock = open(LIST, O_RDONLY | O_CLOEXEC), err;
	g_auto(GStrv) names = NULL;

	while (flock(lock, LOCK_EX) && errno == EINTR)
		;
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
	int log, err;

	load_ours(WATCHER);
	stop_if_signalled();
	log = kmsg_open();
	err = change_list(module, true);
	if (err) {
		stop_if_signalled();
		fail("cannot watch %s: %s", module, err == E2BIG ?
		     "32 modules are watched already" : kmsg_explain(log, WATCHER, err));
	}
	close(log);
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

/* End the watch of watch_until_exit(). */
void watch_remove_temporary(void)
{
	if (temporary && may_clean_up())
		watch_remove(temporary, true);
	temporary = NULL;
}

void watch_until_exit(const char *module)
{
	if (watch_named(module))
		fail("%s has results from 'sdepot watch'; read them with 'sdepot report %s', and drop them with 'sdepot unwatch %s'",
		     module, module, module);
	watch_add(module);
	temporary = module;
	atexit(watch_remove_temporary);
}
