// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "common/status.h"
#include "report/growth.h"
#include "report/report.h"
#include "system/child.h"
#include "system/debugfs.h"
#include "system/symbols.h"
#include "system/watches.h"

#define SNAPSHOT_TRIES	4
#define TRY_WHEN_QUIET	"; run it again while the machine is quieter"

/* The values of "state" in a watch's statistics. */
enum { STATE_WAITING, STATE_LOADED, STATE_SETTLING, STATE_SETTLED, STATE_STOPPED, STATE_SCANNED };

const char * const verdict_names[NR_VERDICTS] = {
	[CLEAN] = "clean", [LEAKS] = "leaks", [INCONCLUSIVE] = "inconclusive",
	[WAITING] = "waiting", [LOADED] = "loaded",
};

static int read_verdict_in_helper(const void *path)
{
	FILE *file = fopen(path, "re");
	enum verdict verdict = 0;
	char word[16];

	if (!file)
		return NR_VERDICTS;
	if (fscanf(file, "%15s", word) != 1)
		verdict = NR_VERDICTS;
	while (verdict < NR_VERDICTS && strcmp(word, verdict_names[verdict]))
		verdict++;
	fclose(file);
	return verdict;
}

/*
 * Return NR_VERDICTS if there is none to read. The read waits until deferred frees have settled,
 * which may never happen after an oops.
 */
static enum verdict read_verdict(const char *depot)
{
	g_autofree char *path = depot_file(depot, "verdict");
	int verdict;

	/* A round with a failing call has a line of progress of its own. */
	if (!failures_are_expected())
		progress("waiting for the verdict...");
	verdict = run_in_helper(read_verdict_in_helper, path);
	if (!failures_are_expected())
		progress("%s", "");
	stop_if_signalled();
	return verdict < 0 ? NR_VERDICTS : verdict;
}

static bool fits_state(enum verdict verdict, uint64_t state)
{
	return state != STATE_SETTLING && (verdict == WAITING) == (state == STATE_WAITING) &&
	       (verdict == LOADED) == (state == STATE_LOADED);
}

/*
 * Read the dump, and return the verdict that goes with it, or NR_VERDICTS. They are separate files,
 * and a load, an unload or a late free may come between the reads.
 */
static enum verdict read_snapshot(const char *depot, struct dump *dump)
{
	enum verdict before = read_verdict(depot), after;

	for (int tries = SNAPSHOT_TRIES;; before = after) {
		*dump = dump_read(depot, options.since_mark);
		if (!dump->module)
			return LOADED;
		if (before == NR_VERDICTS)
			return NR_VERDICTS;
		after = read_verdict(depot);
		if (after == before && fits_state(after, dump_stat(dump, "state")))
			return after;
		if (!--tries)
			return NR_VERDICTS;
		dump_free(dump);
	}
}

static void add_doubt(struct report *report, const char *sentence)
{
	g_ptr_array_add(report->doubts, g_strdup(sentence));
}

static void add_counted_doubt(struct report *report, uint64_t count, const char *meaning)
{
	if (count)
		g_ptr_array_add(report->doubts, g_strdup_printf("%" PRIu64 " %s", count, meaning));
}

/* These only explain a verdict. The kernel decides it. */
static void list_doubts(struct report *report)
{
	const struct dump *dump = &report->dump;
	uint64_t undecided = dump_stat(dump, "undecided"), unsettled = dump_stat(dump, "unsettled");
	uint64_t missed = dump_stat(dump, "missed");

	add_counted_doubt(report, dump_stat(dump, "lost"),
			  "records were lost; load sdepot_watch with a larger reserve= or max_mib=");
	/* The kernel counts the other two as missed too. */
	add_counted_doubt(report, missed - MIN(missed, undecided + unsettled),
			  "events were missed; see dmesg, check that kprobes and ftrace are enabled, and run it again");
	add_counted_doubt(report, dump_stat(dump, "replaced"),
			  "frees were missed; stop other tracers, and run it again");
	add_counted_doubt(report, dump_stat(dump, "unknown_allocs"),
			  "live allocations have no stack; free some memory, or test less in one run");
	if (report->judged && !dump_stat(dump, "scanned"))
		g_ptr_array_add(report->doubts, g_strconcat("the scan for lost memory did not run: ",
							    why_no_scan(), "; dmesg has more, and without the scan only an unload can be judged",
							    NULL));
	else if (undecided)
		add_counted_doubt(report, undecided, undecided == 1 ?
				  "object could be neither cleared nor blamed" TRY_WHEN_QUIET :
				  "objects could be neither cleared nor blamed" TRY_WHEN_QUIET);
	if (unsettled)
		add_doubt(report, "frees were still coming when the watcher stopped waiting; end what still uses the driver's objects, and run it again");
	if (report->dump.module && dump_stat(&report->dump, "state") == STATE_STOPPED)
		add_doubt(report, "the watch ended before the module had gone and its frees had settled; unload the module and read the report before 'sdepot unwatch'");
	if (report->verdict == NR_VERDICTS)
		add_doubt(report, "the watch gave no verdict that goes with these figures; try again while nothing loads or unloads the module");
	else if (report->verdict == INCONCLUSIVE && !report->doubts->len)
		add_doubt(report, "the watcher could not be sure; see dmesg, and run it again");
}

static void sort_sites(struct report *report)
{
	g_autoptr(GPtrArray) unrelated = g_ptr_array_new();
	g_autoptr(GPtrArray) cached = g_ptr_array_new();

	for (unsigned int i = 0; i < report->dump.sites->len; i++) {
		struct site *site = report->dump.sites->pdata[i];

		if (!site->live.allocs || is_our_own(&report->dump, site))
			continue;
		if (is_cached(site)) {
			add_amount(is_lost(site) ? &report->unrelated : &report->cached, site->live);
			g_ptr_array_add(is_lost(site) ? unrelated : cached, site);
		} else if (suppresses(report->suppressions, site)) {
			add_amount(&report->suppressed, site->live);
			tally_add(&report->suppressed_sorts, site);
		} else {
			add_amount(&report->held, site->live);
			if (!strcmp(site->class, "direct"))
				add_amount(&report->direct, site->live);
			else if (site->finding.by != BY_DRIVER)
				add_amount(&report->by_others, site->live);
			g_ptr_array_add(report->sites, site);
		}
	}
	report->rows = rows_of(&report->dump, report->sites);
	report->cached_rows = flat_rows_of(&report->dump, cached);
	report->unrelated_rows = rows_of(&report->dump, unrelated);
}

static void measure_growth(struct report *report)
{
	g_autoptr(GPtrArray) counted = g_ptr_array_new();
	const struct dump *dump = &report->dump;

	for (unsigned int i = 0; i < dump->sites->len; i++) {
		struct site *site = dump->sites->pdata[i];

		if ((site->now.allocs || site->at_mark.allocs) && !is_cached(site) &&
		    !is_our_own(dump, site) && !suppresses(report->suppressions, site))
			g_ptr_array_add(counted, site);
	}
	g_ptr_array_unref(report->rows);
	report->rows = flat_rows_of(dump, report->sites);
	report->growth = grow_since_mark(report->rows, dump, counted);
	rank_by_growth(report->rows);
	if (dump_stat(dump, "reclaimed"))
		add_doubt(report, "stacks have been reclaimed, so some of the growth may be turnover");
}

struct report report_make(const char *depot, GPtrArray *suppressions)
{
	struct report report = {
		.sites = g_ptr_array_new(),
		.doubts = g_ptr_array_new(),
		.suppressions = suppressions,
	};
	uint64_t state;

	report.verdict = read_snapshot(depot, &report.dump);
	state = dump_stat(&report.dump, "state");
	report.only_lost = state == STATE_SCANNED;
	report.judged = dump_has_evidence(&report.dump) &&
			(state == STATE_SETTLED || state == STATE_SCANNED);
	use_ko_option();
	sort_sites(&report);
	report.by_growth = options.since_mark && report.verdict == LOADED && dump_has_mark(&report.dump);
	if (report.by_growth)
		measure_growth(&report);
	list_doubts(&report);
	if (report.verdict == NR_VERDICTS)
		report.verdict = INCONCLUSIVE;
	/* The kernel knows nothing of the user's filters, which may have left out every leak. */
	if (report.verdict == LEAKS && !report.held.allocs &&
	    (report.suppressed.allocs || options.since_mark))
		report.verdict = CLEAN;
	return report;
}

/*
 * Count the allocating calls that ran, in this report and in all that were given here before.
 * @modules are the names of the driver's, and end with NULL.
 */
void report_cover(struct report *report, const char * const *modules)
{
	static struct coverage *coverage;
	bool has_files = *modules;

	coverage = coverage ?: coverage_new();
	for (; *modules; modules++)
		has_files &= strcmp(*modules, "*") && coverage_add_module(coverage, *modules);
	coverage_add_dump(coverage, &report->dump);
	report->coverage = has_files ? coverage : NULL;
}

struct round report_as_round(const struct report *report)
{
	struct round round = { report->held, report->cached, g_hash_table_new(row_hash, row_equal) };

	for (unsigned int i = 0; i < report->cached_rows->len; i++)
		g_hash_table_add(round.cached_rows, report->cached_rows->pdata[i]);
	return round;
}

/* What a cached @row, of any round, had live after @round. */
struct amount cached_after(const struct round *round, const struct row *row)
{
	const struct row *then = g_hash_table_lookup(round->cached_rows, row);

	return then ? then->live : (struct amount){};
}

/* Make the verdict inconclusive, for a reason that the watcher does not know. */
void report_overrule(struct report *report, const char *doubt)
{
	report->verdict = INCONCLUSIVE;
	add_doubt(report, doubt);
}

/* A run in which the kernel warned is never clean, and one in which it oopsed proves no leak. */
void report_add_incidents(struct report *report, const struct incidents *incidents)
{
	report->incidents = incidents;
	if (incidents->nr_oopses)
		report_overrule(report, "the kernel oopsed during the run; mend that first, and reboot");
	else if (report->verdict != LEAKS)
		report_overrule(report, "the kernel warned during the run; mend that first");
}

int report_status(const struct report *report)
{
	if (report->incidents)
		return EXIT_INCIDENT;
	if ((report->outcome == LOAD_FAILED || report->outcome == UNLOAD_FAILED) && report->verdict != LEAKS)
		return EXIT_ERROR;
	if (report->outcome == COMMAND_FAILED)
		return EXIT_COMMAND_FAILED;
	return report->verdict == LEAKS ? EXIT_LEAKS :
	       report->verdict == INCONCLUSIVE ? EXIT_INCONCLUSIVE : EXIT_CLEAN;
}
