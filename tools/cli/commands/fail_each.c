// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "commands/fail_each.h"
#include "common/messages.h"
#include "common/options.h"
#include "formats/tally_text.h"
#include "system/child.h"
#include "system/health.h"
#include "system/insertion.h"
#include "system/journal.h"
#include "system/symbols.h"
#include "system/watches.h"

/* A step of a trial gets so many seconds, and so many times what learning took. */
#define LEAST_PATIENCE	30
#define PATIENCE_FACTOR	5

static GPtrArray *earlier;		/* the journal's entries */
static const struct path *running;

static void add_words(GChecksum *sum, char **words)
{
	for (; words && *words; words++)
		g_checksum_update(sum, (const void *)*words, strlen(*words) + 1);
	g_checksum_update(sum, (const void *)"\n", 1);
}

/* After Ctrl-C or an error, the journal must not tell of a crash that there was not. */
static void end_at_exit(void)
{
	if (running)
		journal_end(running->site, kernel_oopsed()    ? path_result_names[PATH_CRASHED] :
					   a_child_is_stuck() ? path_result_names[PATH_HUNG] :
								"interrupted", NULL);
}

/* Sites hold for one build. A clean path holds only for one workload too. */
void fail_each_open_journal(const struct subject *subject)
{
	g_autoptr(GChecksum) workload = g_checksum_new(G_CHECKSUM_SHA1);
	g_autoptr(GString) build = g_string_new(NULL);

	for (char **name = subject->modules; *name; name++)
		g_string_append_printf(build, "%s%s %s", build->len ? " " : "", *name,
				       build_id_of(module_named(*name)) ?:
				       build_id_of(module_named(VMLINUX)) ?: "-");
	add_words(workload, options.args + !!options.args[0]);
	add_words(workload, options.command);
	add_words(workload, (char *[]){ options.device, NULL });
	add_words(workload, (char *[]){ options.suppress, NULL });
	earlier = journal_open(options.journal, build->str, g_checksum_get_string(workload));
	atexit(end_at_exit);
}

static void plan_call(GPtrArray *plan, struct call call, uint32_t nth)
{
	struct path *path = g_new0(struct path, 1);

	call.nth = nth;
	*path = (struct path){ call, site_text(&call), call_text(&call) };
	g_ptr_array_add(plan, path);
}

static struct path *find_path(const GPtrArray *plan, const char *site)
{
	for (unsigned int i = 0; i < plan->len; i++)
		if (!strcmp(((struct path *)plan->pdata[i])->site, site))
			return plan->pdata[i];
	return NULL;
}

/* A path that leaked is run again, since only that gives its stacks. */
static void take_from_journal(GPtrArray *plan, const struct journal_entry *entry)
{
	enum path_result result = entry->result ? 0 : PATH_CRASHED;
	struct path *path = find_path(plan, entry->site);
	struct call call = {};

	while (entry->result && result < NR_PATH_RESULTS &&
	       strcmp(entry->result, path_result_names[result]))
		result++;
	if (result == NR_PATH_RESULTS ||
	    (result < PATH_IN_USE && !(path && result == PATH_CLEAN && entry->same_run)))
		return;
	if (!path) {
		if (!site_parse(entry->site, &call))
			return;
		plan_call(plan, call, call.nth);
		path = plan->pdata[plan->len - 1];
		path->what = entry->what;
	}
	path->result = result;
	path->detail = entry->result ? entry->detail : "the journal has no end of this round";
	path->from_journal = true;
}

/* The second call from a site is the one that must undo a loop's first turn. */
static GPtrArray *make_plan(const struct calls *calls)
{
	GPtrArray *plan = g_ptr_array_new();
	struct call wanted = {};

	if (options.fail && site_parse(options.fail, &wanted)) {
		plan_call(plan, *(calls_find(calls, wanted.site) ?: &wanted), wanted.nth);
		return plan;
	}
	for (unsigned int i = 0; i < calls->all->len; i++) {
		const struct call *call = &g_array_index(calls->all, struct call, i);

		for (uint32_t nth = 1; nth <= MIN(call->nth, 2); nth++)
			plan_call(plan, *call, nth);
	}
	for (unsigned int i = 0; earlier && i < earlier->len; i++)
		take_from_journal(plan, earlier->pdata[i]);
	return plan;
}

static struct incidents incidents_so_far(void)
{
	const struct incidents *incidents = health_collect();

	return incidents ? *incidents : (struct incidents){};
}

/* Only the first few incidents are kept. */
static const char *headline_from(const GPtrArray *kept, unsigned int first, bool is_oops)
{
	for (unsigned int i = first; kept && i < kept->len; i++)
		if (((struct incident *)kept->pdata[i])->is_oops == is_oops)
			return ((struct incident *)kept->pdata[i])->headline;
	return NULL;
}

static void judge_leaks(struct paths *paths, struct path *path, const struct trial *trial)
{
	const struct report *report = &trial->report;
	struct tally tally = tally_sites(report->sites);
	bool leaks = report->verdict == LEAKS &&
		     paths_add_leaks(paths, trial->reached ? path : NULL, report);

	if (trial->stuck) {
		path->result = leaks ? PATH_PINNED : PATH_IN_USE;
		path->detail = leaks ? deed_phrase(&tally, "it leaked ", "it left ") : NULL;
	} else if (!trial->reached) {
		path->result = PATH_NOT_REACHED;
	} else if (report->verdict == INCONCLUSIVE) {
		path->result = PATH_INCONCLUSIVE;
		path->detail = report->doubts->len ? report->doubts->pdata[0] : NULL;
	} else {
		path->result = leaks ? PATH_LEAKS : PATH_CLEAN;
	}
}

/* Return whether another trial can follow. */
static bool try_path(const struct subject *subject, struct paths *paths, struct path *path)
{
	struct incidents before = incidents_so_far(), after;
	unsigned int nr_kept = before.first ? before.first->len : 0;
	struct trial trial = { path->site };

	watch_restart(subject->name);
	running = path;
	journal_begin(path->site, path->what);
	trial_run(subject, &trial);
	after = incidents_so_far();
	if (kernel_oopsed()) {
		path->result = PATH_CRASHED;
		path->detail = headline_from(after.first, nr_kept, true);
	} else if (a_child_is_stuck()) {
		path->result = PATH_HUNG;
	} else {
		judge_leaks(paths, path, &trial);
		report_cover(&trial.report, (const char * const *)subject->modules);
		if (after.nr_warnings > before.nr_warnings) {
			path->result = PATH_WARNED;
			path->detail = headline_from(after.first, nr_kept, false);
		}
	}
	running = NULL;
	journal_end(path->site, path_result_names[path->result], path->detail);
	return !trial.stuck && may_clean_up();
}

static void announce(const struct subject *subject, const struct paths *paths, unsigned int index,
		     const struct path *path)
{
	g_autofree char *text = g_strdup_printf("%s, round %u of %u: %s (--fail %s)", subject->name,
						index + 1, paths->planned, path->what, path->site);

	progress("round %u of %u, %u found: %.50s", index + 1, paths->planned, paths->leaks->len,
		 path->what);
	kmsg_announce(text);
}

/* Return NULL if the driver or the command does not work even when no call fails. */
struct paths *fail_each(const struct subject *subject, const struct trial *learning)
{
	bool can_go_on = true;
	struct paths *paths;
	GPtrArray *plan;

	if (learning->report.outcome != RAN || learning->stuck || !may_clean_up()) {
		complain("no call was made to fail, since the first round went wrong by itself");
		return NULL;
	}
	paths = paths_new(&learning->report, learning->calls);
	plan = make_plan(&learning->calls);
	paths->planned = plan->len;
	expect_failures(LEAST_PATIENCE + PATIENCE_FACTOR * learning->seconds);
	for (unsigned int i = 0; i < plan->len; i++) {
		struct path *path = plan->pdata[i];

		if (!path->from_journal) {
			if (!can_go_on)
				continue;
			announce(subject, paths, i, path);
			can_go_on = try_path(subject, paths, path);
		}
		g_ptr_array_add(paths->all, path);
	}
	expect_failures(0);
	return paths;
}
