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
#define NO_SCAN	WATCHER ": the scan for lost memory will not run: "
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
		if (same_module(*name, module))
			return true;
	return false;
}

/*
 * Return 0 or an errno. Either of @add and @drop may be "". The lock stops two processes from
 * overwriting each other's change.
 */
static int change_list(const char *add, const char *drop)
{
	g_autoptr(GString) list = g_string_new(add);
	int lock = open(LIST, O_RDONLY | O_CLOEXEC), err;
	g_auto(GStrv) names = NULL;

	while (flock(lock, LOCK_EX) && errno == EINTR)
		;
	names = watched();
	for (char **name = names; *name; name++)
		if (strcmp(*name, drop))
			g_string_append_printf(list, ",%s@0", *name);
	err = try_parameter(WATCHER, "modules", list->str);
	close(lock);
	return err;
}

/* Set @parameter to the exact name of a watch. Return 0 or an errno. */
static int try_on_watch(const char *parameter, const char *module)
{
	g_autofree char *exact = g_strconcat(module, "@0", NULL);

	return try_parameter(WATCHER, parameter, exact);
}

static void add_request(const char *module, const char *word)
{
	int log, err;

	load_ours(WATCHER);
	stop_if_signalled();
	log = kmsg_open();
	err = is_watched(module) ? 0 : change_list(word, "");
	if (err) {
		stop_if_signalled();
		fail("cannot watch %s: %s", module, err == E2BIG ?
		     "32 modules are watched already" : kmsg_explain(log, WATCHER, err));
	}
	close(log);
}

void watch_add(const char *module)
{
	/* The kernel takes a name exactly only if it has an @. */
	g_autofree char *word = g_strconcat(module, module_exists(module) ? "@0" : "", NULL);

	add_request(module, word);
}

/* @module is the watch's exact name. */
bool watch_remove(const char *module, bool clear)
{
	int err = change_list("", module) ?: clear ? try_on_watch("clear", module) : 0;

	if (err && err != ENOENT)
		complain("cannot stop watching %s: %s", module,
			 err == EBUSY ? "'sdepot record' is using it" : strerror(err));
	return !err;
}

/*
 * Have a watch judged now. Reading the verdict waits for that. With @pins, the references that the
 * driver took to its own module are leaks.
 */
void watch_scan(const char *module, bool pins)
{
	g_autofree char *word = g_strconcat(module, "@0", pins ? ":pins" : "", NULL);
	int err = try_parameter(WATCHER, "scan", word);

	if (err)
		complain("cannot have %s scanned: %s", module, strerror(err));
}

/* Drop a watch's results, and go on watching. */
void watch_restart(const char *module)
{
	g_autofree char *word = g_strconcat(module, "@0", NULL);

	set_parameter(WATCHER, "clear", word);
}

/* @what is "learn", "off" or a site. */
void watch_fail(const char *module, const char *what)
{
	g_autofree char *words = g_strconcat(module, "@0 ", what, NULL);

	set_parameter(WATCHER, "fail", words);
}

/* The watcher logs the reason when it is loaded. */
const char *why_no_scan(void)
{
	if (getenv("SDEPOT_DEBUGFS"))
		return "that machine's dmesg may say why";
	return kmsg_find(NO_SCAN) ?: "it could not finish, or dmesg no longer has the reason";
}

static const char *temporary;

/* End the watch of watch_until_exit(). */
void watch_remove_temporary(void)
{
	if (temporary && may_clean_up())
		watch_remove(temporary, true);
	temporary = NULL;
}

static void refuse_old_results(const char *module)
{
	if (watch_named(module))
		fail("%s has results from 'sdepot watch'; read them with 'sdepot report %s', and drop them with 'sdepot unwatch %s'",
		     module, module, module);
}

/* Do all that can be done, or refused, before a watch begins. */
void watch_prepare(const char *module)
{
	refuse_old_results(module);
	load_ours(WATCHER);
}

static void remove_at_exit(const char *module)
{
	const char *depot = watch_named(module);

	temporary = depot ? depot + strlen(WATCH_PREFIX) : module;
	atexit(watch_remove_temporary);
}

void watch_until_exit(const char *module)
{
	refuse_old_results(module);
	watch_add(module);
	remove_at_exit(module);
}

/*
 * Likewise for @modules as one driver, which the first names. What others lose is judged too, and
 * blamed if our descendants made it. @scope is "", ":device" or ":driver".
 */
void watch_driver_until_exit(GStrv modules, const char *scope)
{
	g_autofree char *names = g_strjoinv("+", modules);
	g_autofree char *word = g_strdup_printf("%s@%d%s", names, getpid(), scope);

	add_request(modules[0], word);
	remove_at_exit(modules[0]);
}
