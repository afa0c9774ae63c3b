// SPDX-License-Identifier: GPL-2.0
#include "commands/report.h"
#include "common/messages.h"
#include "common/options.h"
#include "formats/profile.h"
#include "formats/report_json.h"
#include "formats/report_text.h"
#include "system/debugfs.h"

/* Print @report, save its sites in @profile unless that is NULL, and return the exit status. */
int report_finish(const struct report *report, struct output *profile)
{
	if (!options.json)
		report_print(report);
	if (profile)
		profile_write(profile, report->sites, true);
	/* It comes last, since it has to tell of any error in saving. */
	if (options.json)
		report_print_json(report);
	return report_status(report);
}

int cmd_report(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");
	GPtrArray *suppressions = suppressions_read(options.suppress);
	struct output *profile = profile_beside_report();
	struct report report = report_make(depot, suppressions);

	if (report.dump.module && (report.judged || options.unreached))
		report_cover(&report, (const char *[]){ report.dump.module, NULL });
	if (options.unreached && !report.coverage)
		fail("--unreached needs the file of a watched module; give it with --ko");
	return report_finish(&report, profile);
}
