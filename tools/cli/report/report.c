// SPDX-License-Identifier: GPL-2.0
/* From a ledger to a verdict, and the command "report". */
#include <inttypes.h>
#include <string.h>

#include "output.h"
#include "report.h"
#include "system.h"

/* The values of "state". */
enum { STATE_WAITING, STATE_LOADED, STATE_SETTLING, STATE_SETTLED, STATE_STOPPED };

static const struct {
	const char *key, *meaning;
} doubts[] = {
	{ "lost", "records were lost; load sdepot_watch with a larger reserve= or max_mib=" },
	{ "missed", "events were missed" },
	{ "replaced", "frees were missed" },
	{ "unknown_allocs", "live allocations have no stack" },
};

static void wait_until_settled(const char *depot)
{
	g_autofree char *path = depot_file(depot, "verdict");
	FILE *verdict = fopen(path, "re");

	/* Only a watch has one. */
	if (!verdict)
		return;
	progress("waiting for deferred frees...");
	fgetc(verdict);
	fclose(verdict);
	progress("%s", "");
	stop_if_signalled();
}

static enum verdict judge(struct report *report)
{
	uint64_t state = report->dump.module ? dump_stat(&report->dump, "state") : STATE_LOADED;

	for (size_t i = 0; i < G_N_ELEMENTS(doubts); i++)
		if (dump_stat(&report->dump, doubts[i].key))
			g_ptr_array_add(report->doubts,
					g_strdup_printf("%" PRIu64 " %s",
							dump_stat(&report->dump, doubts[i].key),
							doubts[i].meaning));
	if (state == STATE_WAITING || state == STATE_LOADED)
		return state == STATE_WAITING ? WAITING : LOADED;
	if (state != STATE_SETTLED)
		g_ptr_array_add(report->doubts, g_strdup("the watch ended before the module had gone and its frees had settled"));
	return report->doubts->len ? INCONCLUSIVE : report->held.allocs ? LEAKS : CLEAN;
}

struct report report_make(const char *depot, GPtrArray *suppressions)
{
	struct report report = {
		.sites = g_ptr_array_new(),
		.doubts = g_ptr_array_new(),
		.suppressions = suppressions,
	};

	wait_until_settled(depot);
	report.dump = dump_read(depot, options.since_mark);
	use_ko_option();
	for (unsigned int i = 0; i < report.dump.sites->len; i++) {
		struct site *site = report.dump.sites->pdata[i];

		if (!site->live.allocs)
			continue;
		if (is_cached(site)) {
			add_amount(&report.cached, site->live);
		} else if (suppresses(suppressions, site)) {
			add_amount(&report.suppressed, site->live);
		} else {
			add_amount(&report.held, site->live);
			if (!strcmp(site->class, "direct"))
				add_amount(&report.direct, site->live);
			g_ptr_array_add(report.sites, site);
		}
	}
	report.rows = rows_of(&report.dump, report.sites);
	report.verdict = judge(&report);
	return report;
}

/* Print it, save it in any @profile, and return the exit code. */
int report_finish(struct report *report, struct output *profile)
{
	if (options.json)
		report_print_json(report);
	else
		report_print(report);
	if (profile)
		profile_write(profile, report->sites, true);
	return report->verdict == LEAKS ? EXIT_LEAKS :
	       report->verdict == INCONCLUSIVE ? EXIT_INCONCLUSIVE : EXIT_CLEAN;
}

struct output *profile_beside_report(void)
{
	if (!g_strcmp0(options.output, "-"))
		fail("standard output takes the report; give -o the name of a file");
	return profile_open();
}

int cmd_report(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");
	GPtrArray *suppressions = suppressions_read(options.suppress);
	struct output *profile = profile_beside_report();
	struct report report;

	report = report_make(depot, suppressions);
	return report_finish(&report, profile);
}
