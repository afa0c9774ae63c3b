// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "commands/fail_each.h"
#include "commands/leaks.h"
#include "commands/report.h"
#include "commands/rounds.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/status.h"
#include "formats/answer.h"
#include "formats/paths_json.h"
#include "formats/paths_text.h"
#include "formats/profile.h"
#include "formats/report_text.h"
#include "system/child.h"
#include "system/debugfs.h"
#include "system/health.h"
#include "system/loader.h"
#include "system/notices.h"
#include "system/symbols.h"
#include "system/watches.h"

static bool incidents_shown;

/* The last exit handler. An incident decides the status even after an error or a signal. */
static void exit_if_incident(void)
{
	const struct incidents *incidents = health_collect();

	if (!may_clean_up())
		complain("the watch and the modules are left as they are, since unloading could hang; reboot before the next test");
	if (!incidents)
		return;
	json_answer_if_none(EXIT_INCIDENT);
	fflush(stdout);
	if (!incidents_shown) {
		/* There is no report, so keep standard output free of anything but JSON. */
		if (options.json)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		print_incidents(incidents);
		fflush(stdout);
	}
	_exit(EXIT_INCIDENT);
}

static void check_options(void)
{
	if (!options.args[0] && !options.device)
		fail("name a module, or a device with --device");
	if (options.repeat < 1)
		fail("--repeat takes a number from 1 up");
	if (options.fail && options.fail_each)
		fail("give either --fail or --fail-each");
	if (options.journal && !options.fail_each)
		fail("--journal goes with --fail-each");
	if (options.fail && !site_parse(options.fail, &(struct call){}))
		fail("--fail takes a site as --fail-each prints it, such as 1a2b3c4d or 1a2b3c4d:2, and not '%s'",
		     options.fail);
}

/* A driver that works for nobody else meanwhile answers for all that it takes. */
static const char *scope_of(const struct subject *subject)
{
	for (char **name = subject->modules; *name; name++) {
		g_autofree char *holders = module_holders(*name);

		if (holders || driver_has_devices(subject->device, *name))
			return ":device";
	}
	return ":driver";
}

static void start_watch(const struct subject *subject)
{
	unload_at_exit();
	adopt_orphans();
	notices_start();
	watch_prepare(subject->name);
	if (subject->device) {
		/* Before the watch's own handler, so that it runs when no call can fail any more. */
		rebind_at_exit(subject->device);
		progress("unbinding %s...", subject->device->name);
		if (!device_unbind(subject->device))
			exit(EXIT_ERROR);
	}
	watch_driver_until_exit(subject->modules, subject->device ? scope_of(subject) : "");
}

/* This comes before the report, since unloading a dependency can make the kernel warn too. */
static void clean_up(bool for_profile)
{
	/* A profile needs build ids, which sysfs shows only while a module is loaded. */
	for (unsigned int i = 0; for_profile && i < all_modules->len; i++)
		build_id_of(all_modules->pdata[i]);
	progress("cleaning up...");
	watch_remove_temporary();
	rebind_now();
	unload_temporary();
	progress("%s", "");
}

static void complete(struct report *report, const struct subject *subject)
{
	report_cover(report, (const char * const *)subject->modules);
	report->stays_loaded = subject_stays_loaded(subject);
	for (const GList *at = unwatched_modules(); at; at = at->next)
		g_ptr_array_add(report->doubts, g_strdup_printf(
			"%s was loaded on top of the driver, and was not watched; add it with --with",
			(const char *)at->data));
}

static int finish_report(struct report *report, struct output *profile)
{
	const struct incidents *incidents = health_collect();

	if (incidents)
		report_add_incidents(report, incidents);
	incidents_shown = incidents;
	/* A failed load is still reported if it leaks: many leaks are on init's error paths. */
	if (report_status(report) == EXIT_ERROR && report->outcome == LOAD_FAILED && !options.json)
		return EXIT_ERROR;
	return report_finish(report, profile);
}

static int finish_paths(struct paths *paths, struct output *profile)
{
	paths_conclude(paths, health_collect());
	incidents_shown = paths->whole.incidents;
	if (!options.json)
		paths_print(paths);
	if (profile)
		profile_write(profile, paths->whole.sites, true);
	/* It comes last, since it has to tell of any error in saving. */
	if (options.json)
		paths_print_json(paths);
	return paths_status(paths);
}

int cmd_leaks(void)
{
	struct trial first = { options.fail_each || options.fail ? "learn" : NULL };
	struct paths *paths = NULL;
	struct subject subject;
	struct output *profile;

	check_options();
	need_debugfs();
	subject = subject_choose();
	health_start();
	atexit(exit_if_incident);
	if (options.journal)
		fail_each_open_journal(&subject);
	profile = profile_beside_report();

	start_watch(&subject);
	trial_run(&subject, &first);
	if (first.request)
		paths = fail_each(&subject, &first);
	clean_up(profile);
	complete(paths ? &paths->plain : &first.report, &subject);
	return paths ? finish_paths(paths, profile) : finish_report(&first.report, profile);
}
