// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "common/text.h"
#include "formats/folded.h"
#include "formats/pprof.h"
#include "formats/profile.h"

static bool wants_folded(void)
{
	if (!options.format)
		return has_ending(options.output, ".folded") || has_ending(options.output, ".txt");
	if (!same_name(options.format, "folded") && !same_name(options.format, "pprof"))
		fail("'%s' is not a format; choose pprof or folded", options.format);
	return same_name(options.format, "folded");
}

/* A name with no ending, or with a number for one, says nothing of its format. */
static bool names_other_format(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	if (has_ending(name, ".gz"))
		name[strlen(name) - strlen(".gz")] = '\0';
	return g_regex_match_simple(".\\.(?!(pb|pprof|prof|profile|heap|out)$)[a-z][a-z0-9]*$", name,
				    G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Return NULL without -o. Call this before any long work, so that a bad path fails early. */
struct output *profile_open(void)
{
	if (!options.output && options.format)
		fail("--format is the format of the file of -o, pprof or folded; add -o FILE, or for a report in JSON use --json");
	if (!options.output)
		return NULL;
	if (!options.format && !wants_folded() && names_other_format(options.output))
		fail("-o writes pprof (.pb.gz) or folded stacks (.folded), and '%s' is named as neither; rename it or add --format. For JSON use --json, and for a picture flamegraph.pl",
		     options.output);
	if (!wants_folded() && !strcmp(options.output, "-") && isatty(STDOUT_FILENO))
		fail("a pprof profile is not for a terminal; add -o FILE, or --format folded");
	return output_open(options.output, !wants_folded());
}

struct output *profile_beside_report(void)
{
	if (!g_strcmp0(options.output, "-"))
		fail("standard output takes the report; give -o the name of a file");
	return profile_open();
}

/* With @only_live, allocations that were freed are left out of the totals. Closes @out. */
void profile_write(struct output *out, const GPtrArray *sites, bool only_live)
{
	if (wants_folded())
		folded_write(out, sites);
	else
		pprof_write(out, sites, only_live);
	stop_if_signalled();
	output_close(out);
}
