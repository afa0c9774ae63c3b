// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/leaks.h"
#include "commands/report.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "common/status.h"
#include "formats/profile.h"
#include "formats/report_text.h"
#include "system/child.h"
#include "system/debugfs.h"
#include "system/health.h"
#include "system/loader.h"
#include "system/symbols.h"
#include "system/watches.h"

static bool incidents_shown;

/* modinfo does not list a parameter that has its own handler, but its symbol gives it away. */
static bool has_parameter(const struct driver *driver, const char *name)
{
	g_autofree char *symbol = g_strdelimit(g_strconcat("__param_", name, NULL), "-", '_');

	return !strcmp(name, "dyndbg") || !strcmp(name, "async_probe") ||
	       driver_declares_parameter(driver, name) || has_symbol(driver->name, symbol);
}

/* Quote any value that has a space, since the kernel splits parameters at spaces. */
static char *join_parameters(const struct driver *driver, char **args)
{
	GString *all = g_string_new(NULL);

	for (; *args; args++) {
		const char *value = strchr(*args, '=');
		g_autofree char *name = g_strndup(*args, strcspn(*args, "="));

		/* The kernel ignores unknown ones, so a forgotten -- would look like a clean run. */
		if (!has_parameter(driver, name))
			fail("%s has no parameter '%s'; %s", driver->name, name,
			     value ? "modinfo lists them" : "put -- before a command");
		if (value && strchr(value, ' ') && !strchr(value, '"'))
			g_string_append_printf(all, " %.*s=\"%s\"", (int)(value - *args), *args,
					       value + 1);
		else
			g_string_append_printf(all, " %s", *args);
	}
	return g_string_free(all, false);
}

static bool is_whole_kernel(const struct driver *driver)
{
	return !strcmp(driver->name, "*");
}

/* A driver that stays loaded needs no file, and may have none that is installed. */
static struct driver find_driver(const char *typed)
{
	char *name = is_path(typed) || !(options.no_unload || strchr(typed, '*')) ?
			     NULL : module_name_of(typed);

	if (name && (!strcmp(name, "*") || is_loaded(name)))
		return (struct driver){ name };
	return driver_find(typed);
}

static bool is_in_kernel(const struct driver *driver)
{
	return is_whole_kernel(driver) || is_loaded(driver->name);
}

static void check_running_driver(const struct driver *driver)
{
	const char *name = is_whole_kernel(driver) ? "the kernel" : driver->name;

	if (!options.no_unload && is_whole_kernel(driver))
		fail("the whole kernel cannot be unloaded; add --no-unload");
	if (!options.no_unload)
		fail("%s is loaded, and may be in use; unload it with 'rmmod %s', or leave it and add --no-unload",
		     name, name);
	if (options.args[1])
		fail("%s is running already, so it takes no '%s'; put -- before a command", name,
		     options.args[1]);
	if (!options.command)
		fail("only what is lost while a command runs is judged; add one, such as '-- sleep 60'");
}

static struct driver choose_driver(const char *typed)
{
	struct driver driver = find_driver(typed);

	if (!strcmp(driver.name, "sdepot") || !strcmp(driver.name, "sdepot_watch"))
		fail("%s does the watching, so it cannot be tested meanwhile", driver.name);
	driver_claim(&driver);
	if (driver.path)
		symbols_use_file(driver.name, driver.path);
	if (is_in_kernel(&driver))
		check_running_driver(&driver);
	else if (!driver.path)
		fail("%s has just been unloaded; try again", driver.name);
	else if (has_symbol(driver.name, "init_module") && !has_symbol(driver.name, "cleanup_module"))
		fail("%s has no module_exit(), so it could never be unloaded; load it yourself, and use --no-unload",
		     driver.name);
	return driver;
}

static enum outcome one_round(const struct driver *driver, const char *parameters)
{
	enum outcome outcome = RAN;

	if (driver->path && !(options.no_unload && is_loaded(driver->name))) {
		progress("loading %s...", driver->name);
		if (!driver_load(driver, parameters))
			return LOAD_FAILED;
	}
	if (options.command && !kernel_oopsed() &&
	    !child_succeeded(child_start(options.command, options.json), options.command[0]))
		outcome = COMMAND_FAILED;
	stop_if_signalled();
	if (options.no_unload) {
		if (may_clean_up())
			watch_scan(driver->name);
		return outcome;
	}
	progress("unloading %s...", driver->name);
	/* After an oops nothing is unloaded, and the command's failure says more. */
	if (!driver_unload(driver) && !(outcome == COMMAND_FAILED && kernel_oopsed()))
		return UNLOAD_FAILED;
	return outcome;
}

/* Return why the watcher's verdict is not on the round that was asked for, or NULL if it is. */
static const char *why_unjudged(const struct report *report)
{
	if (report->verdict == WAITING)
		return "the watcher never saw the module";
	if (options.no_unload)
		return report->verdict == LOADED ? "there was no scan of the loaded module" : NULL;
	if (report->verdict == LOADED || report->only_lost)
		return "something loaded the module again before its frees had settled";
	return NULL;
}

static struct report run_rounds(const struct driver *driver, const char *parameters,
				GPtrArray *suppressions)
{
	GArray *rounds = g_array_new(false, false, sizeof(struct round));
	const char *unjudged;
	struct report report;
	enum outcome outcome;
	struct round round;

	do {
		outcome = one_round(driver, parameters);
		report = report_make(watch_named(driver->name) ?: driver->name, suppressions);
		round = report_as_round(&report);
		g_array_append_val(rounds, round);
		unjudged = why_unjudged(&report);
	} while (outcome == RAN && !unjudged && rounds->len < (unsigned int)options.repeat &&
		 may_clean_up());
	/* A failed unload and an oops are reasons of their own. */
	if (unjudged && outcome != UNLOAD_FAILED && !kernel_oopsed())
		report_overrule(&report, unjudged);
	report.rounds = rounds;
	report.outcome = outcome;
	return report;
}

/* The last exit handler. An incident decides the status even after an error or a signal. */
static void exit_if_incident(void)
{
	const struct incidents *incidents = health_collect();

	if (incidents && !incidents_shown) {
		/* There is no report, so keep standard output free of anything but JSON. */
		fflush(stdout);
		if (options.json)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		print_incidents(incidents);
	}
	if (!may_clean_up())
		complain("the watch and the modules are left as they are, since unloading could hang; reboot before the next test");
	if (incidents) {
		fflush(stdout);
		_exit(EXIT_INCIDENT);
	}
}

int cmd_leaks(void)
{
	GPtrArray *suppressions = suppressions_read(options.suppress);
	const struct incidents *incidents;
	const char *parameters;
	struct output *profile;
	struct driver driver;
	struct report report;

	if (!options.args[0])
		fail("name a module, or a device with --device");
	if (options.repeat < 1)
		fail("--repeat takes a number from 1 up");
	need_debugfs();
	driver = choose_driver(options.args[0]);
	parameters = join_parameters(&driver, options.args + 1);
	health_start();
	atexit(exit_if_incident);
	profile = profile_beside_report();

	unload_at_exit();
	adopt_orphans();
	watch_until_exit(driver.name, getpid());
	report = run_rounds(&driver, parameters, suppressions);

	/* A profile needs build ids, which sysfs shows only while a module is loaded. */
	for (unsigned int i = 0; profile && i < all_modules->len; i++)
		build_id_of(all_modules->pdata[i]);
	/* Clean up before printing, since unloading a dependency can make the kernel warn too. */
	progress("cleaning up...");
	watch_remove_temporary();
	unload_temporary();
	progress("%s", "");
	report.stays_loaded = is_in_kernel(&driver);
	incidents = health_collect();

	/* A failed load is still reported if it leaks: many leaks are on init's error paths. */
	if (incidents)
		report_add_incidents(&report, incidents);
	else if (report.outcome == UNLOAD_FAILED ||
		 (report.outcome == LOAD_FAILED && report.verdict != LEAKS))
		return EXIT_ERROR;
	incidents_shown = incidents;
	return report_finish(&report, profile);
}
