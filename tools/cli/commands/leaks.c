// SPDX-License-Identifier: GPL-2.0
/* The command "leaks": watch, load, run, unload, report. */
#include <string.h>

#include "report.h"
#include "system.h"

/* The kernel splits at spaces that are not in quotes. */
static char *join_parameters(const struct driver *driver, char **args)
{
	GString *all = g_string_new(NULL);

	for (; *args; args++) {
		const char *value = strchr(*args, '=');
		g_autofree char *name = g_strndup(*args, strcspn(*args, "="));

		/* The kernel would only log it, and a forgotten -- would pass for a clean run. */
		if (!driver_has_parameter(driver, name))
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

static enum outcome one_round(const struct driver *driver, const char *parameters)
{
	enum outcome outcome = RAN;

	progress("loading %s...", driver->name);
	if (!driver_load(driver, parameters))
		return LOAD_FAILED;
	stop_if_signalled();
	if (options.command &&
	    !child_succeeded(child_start(options.command, options.json), options.command[0]))
		outcome = COMMAND_FAILED;
	stop_if_signalled();
	progress("unloading %s...", driver->name);
	driver_unload(driver);
	return outcome;
}

int cmd_leaks(void)
{
	GPtrArray *suppressions = suppressions_read(options.suppress);
	GArray *rounds = g_array_new(false, false, sizeof(struct amount));
	const char *parameters;
	struct output *profile;
	struct driver driver;
	enum outcome outcome;
	struct report report;
	int code;

	if (options.repeat < 1)
		fail("--repeat takes a number from 1 up");
	need_debugfs();
	driver = driver_find(options.args[0]);
	if (!strcmp(driver.name, "sdepot") || !strcmp(driver.name, "sdepot_watch"))
		fail("%s does the watching, so it cannot be unloaded meanwhile", driver.name);
	if (is_loaded(driver.name))
		fail("%s is loaded, and may be in use; unload it with 'rmmod %s', or leave it and use 'sdepot watch %s'",
		     driver.name, driver.name, driver.name);
	symbols_use_file(driver.name, driver.path);
	if (has_symbol(driver.name, "init_module") && !has_symbol(driver.name, "cleanup_module"))
		fail("%s has no module_exit(), so it could never be unloaded; use 'sdepot watch'",
		     driver.name);
	parameters = join_parameters(&driver, options.args + 1);
	profile = profile_beside_report();

	unload_at_exit();
	watch_until_exit(driver.name);
	do {
		outcome = one_round(&driver, parameters);
		report = report_make(watch_named(driver.name) ?: driver.name, suppressions);
		g_array_append_val(rounds, report.held);
	} while (outcome == RAN && rounds->len < (unsigned int)options.repeat);

	/* The error paths of an init function are where many leaks are. */
	if (outcome == LOAD_FAILED && report.verdict != LEAKS)
		return EXIT_ERROR;
	report.rounds = rounds;
	report.outcome = outcome;
	code = report_finish(&report, profile);
	return outcome == COMMAND_FAILED ? EXIT_COMMAND_FAILED : code;
}
