// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "commands/rounds.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "system/child.h"
#include "system/debugfs.h"
#include "system/health.h"
#include "system/loader.h"
#include "system/watches.h"

#define HOLDER_FRAMES	5
#define MAX_HOLDERS	5

/* A run of many trials has one line of progress for each. */
static void step(const char *verb, const char *name)
{
	if (!failures_are_expected())
		progress("%s %s...", verb, name);
}

static bool bring_up(const struct subject *subject)
{
	step(subject->device ? "binding" : "loading",
	     subject->device ? subject->device->name : subject->name);
	return subject->device ? device_bind(subject->device) : driver_load();
}

static bool unload(const struct subject *subject, struct trial *trial)
{
	const char *stuck;
	int err;

	step("unloading", subject->name);
	err = driver_unload(&stuck);
	if (err == EAGAIN) {
		trial->pinned = stuck;
		watch_scan(subject->name, true);
	} else if (err) {
		complain("%s cannot be unloaded: %s", stuck, removal_error(err));
	}
	return !err;
}

/* Have the watcher judge what is left. Return false if the driver or the device would not go. */
static bool take_down(const struct subject *subject, struct trial *trial, bool is_up)
{
	if (!may_clean_up())
		return options.no_unload;
	if (trial->request)
		watch_fail(subject->name, "off");
	if (subject->device) {
		step("unbinding", subject->device->name);
		if (!device_unbind(subject->device))
			return false;
	} else if (!options.no_unload || !is_up) {
		return unload(subject, trial);
	}
	watch_scan(subject->name, false);
	return true;
}

static enum outcome one_round(const struct subject *subject, struct trial *trial)
{
	enum outcome outcome = RAN;

	stop_if_signalled();
	if (trial->request)
		watch_fail(subject->name, trial->request);
	if (!bring_up(subject))
		outcome = LOAD_FAILED;
	else if (options.command && !kernel_oopsed() &&
		 !child_succeeded(child_start(options.command, options.json), options.command[0]))
		outcome = COMMAND_FAILED;
	stop_if_signalled();
	if (take_down(subject, trial, outcome != LOAD_FAILED))
		return outcome;
	/* After an oops nothing is unloaded, and the earlier failure says more. */
	trial->stuck = true;
	return (outcome != RAN && !may_clean_up()) || trial->pinned ? outcome : UNLOAD_FAILED;
}

static struct report read_report(const struct subject *subject)
{
	struct report report =
		report_make(watch_named(subject->name) ?: subject->name, subject->suppressions);

	/* The driver stays loaded, but what it holds for the device is judged too. */
	report.only_lost &= !subject->device;
	return report;
}

/*
 * A module that we loaded for the driver may keep some of its memory until its own exit. The
 * watcher has begun to judge when the driver went, so it must judge again. Between the many trials
 * of --fail-each, such modules stay loaded unless there is something to explain.
 */
static struct report judge(const struct subject *subject, const struct trial *trial)
{
	bool is_gone = !subject->device && !options.no_unload && !trial->stuck;
	bool again = is_gone && !failures_are_expected() && unload_dependencies();
	struct report report = read_report(subject);

	if (is_gone && report.verdict != CLEAN)
		again |= unload_dependencies();
	if (!again || !report.judged || !may_clean_up())
		return report;
	watch_scan(subject->name, false);
	return read_report(subject);
}

/* Return why the watcher's verdict is not on the round that was asked for, or NULL if it is. */
static const char *why_unjudged(const struct subject *subject, const struct report *report)
{
	if (report->verdict == WAITING)
		return "the watcher never saw the module; look in dmesg for why it did not load";
	if (options.no_unload || subject->device)
		return report->verdict != LOADED ? NULL :
			"there was no scan of the loaded module; look in dmesg, and run this again";
	if (report->verdict == LOADED || report->only_lost)
		return "something loaded the module again before its frees had settled; stop that, and run this again";
	return NULL;
}

static void name_holder(const struct site *site)
{
	g_autoptr(GString) callers = g_string_new(NULL);

	for (unsigned int i = 0; i < MIN(site->nr_frames, HOLDER_FRAMES); i++)
		g_string_append_printf(callers, "%s%s", i ? " < " : "",
				       site->frames[i]->function->full_name);
	complain("a reference to it was taken in %s", callers->str);
}

static void explain_pin(const char *name, const struct report *report)
{
	g_autofree char *holders = module_holders(name);
	unsigned int shown = 0;

	if (report->verdict == LEAKS) {
		complain("%s is in use, and stays loaded", name);
		return;
	}
	complain("%s is in use, and stays loaded; have the command close or unmount all that uses it, and run 'rmmod %s'",
		 name, name);
	if (holders)
		complain("it is used by %s; unload that in the command, or add it with --with", holders);
	for (unsigned int i = 0; i < report->dump.sites->len && shown < MAX_HOLDERS; i++) {
		const struct site *site = report->dump.sites->pdata[i];

		if (site->live.allocs && !g_strcmp0(site->finding.kind, "module")) {
			name_holder(site);
			shown++;
		}
	}
}

/* Run the rounds of --repeat, and fill in the rest of @trial. */
void trial_run(const struct subject *subject, struct trial *trial)
{
	GArray *rounds = g_array_new(false, false, sizeof(struct round));
	int64_t start = g_get_monotonic_time();
	struct report *report = &trial->report;
	const char *unjudged;
	enum outcome outcome;
	struct round round;

	do {
		outcome = one_round(subject, trial);
		*report = judge(subject, trial);
		round = report_as_round(report);
		g_array_append_val(rounds, round);
		unjudged = why_unjudged(subject, report);
		trial->reached |= !!dump_stat(&report->dump, "failed");
		if (trial->request && !trial->calls.all)
			trial->calls = calls_read(report->dump.depot);
	} while ((outcome == RAN || failures_are_expected()) && !trial->stuck && !unjudged &&
		 rounds->len < (unsigned int)options.repeat && may_clean_up());

	if (trial->pinned) {
		explain_pin(trial->pinned, report);
		outcome = report->verdict == LEAKS ? outcome : UNLOAD_FAILED;
	}
	/* An oops is a reason of its own. */
	if (outcome == UNLOAD_FAILED && !kernel_oopsed())
		report_overrule(report, subject->device ?
				"the device could not be unbound; have the command release it" :
				"the driver could not be unloaded; have the command release all that uses it");
	else if (unjudged && !trial->pinned && !kernel_oopsed())
		report_overrule(report, unjudged);
	report->rounds = rounds;
	report->outcome = outcome;
	trial->seconds = (g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}
