// SPDX-License-Identifier: GPL-2.0
/* Saving sites: the choice of a format, folded stacks, and the command "export". */
#include <string.h>
#include <unistd.h>

#include "dump.h"
#include "output.h"
#include "system.h"

static bool wants_folded(void)
{
	if (!options.format)
		return has_ending(options.output, ".folded") || has_ending(options.output, ".txt");
	if (!same_name(options.format, "folded") && !same_name(options.format, "pprof"))
		fail("'%s' is not a format; choose pprof or folded", options.format);
	return same_name(options.format, "folded");
}

/*
 * As -o and --format ask, or NULL. Open it before any long work, so that a bad path is
 * found first.
 */
struct output *profile_open(void)
{
	if (!options.output)
		return NULL;
	if (!options.format &&
	    (has_ending(options.output, ".json") || has_ending(options.output, ".svg")))
		fail("-o writes pprof (.pb.gz) or folded stacks (.folded); for JSON use --json, and for a picture flamegraph.pl");
	if (!wants_folded() && !strcmp(options.output, "-") && isatty(STDOUT_FILENO))
		fail("a pprof profile is not for a terminal; add -o FILE, or --format folded");
	return output_open(options.output, !wants_folded());
}

static void folded_write(struct output *out, const GPtrArray *sites)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned int i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];

		if (!site->live.bytes)
			continue;
		g_string_truncate(line, 0);
		for (unsigned int n = site->nr_frames; n--;) {
			const char *name = site->frames[n]->function->full_name;
			size_t start = line->len;

			/*
			 * The format has no quoting: ; ends a frame, and a last number is a count.
			 */
			g_strdelimit(g_string_append(line, name)->str + start, ";", ':');
			if (!n && strrchr(name, ' ') && g_ascii_isdigit(strrchr(name, ' ')[1]))
				*strrchr(line->str, ' ') = '_';
			g_string_append_c(line, n ? ';' : ' ');
		}
		g_string_append_printf(line, "%" G_GUINT64_FORMAT "\n", site->live.bytes);
		output_write(out, line->str, line->len);
	}
}

/* With @only_live, what was ever allocated counts as just what is live. Closes @out. */
void profile_write(struct output *out, const GPtrArray *sites, bool only_live)
{
	if (wants_folded())
		folded_write(out, sites);
	else
		pprof_write(out, sites, only_live);
	stop_if_signalled();
	output_close(out);
}

int cmd_export(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");
	struct output *out;
	struct dump dump;

	options.output = options.output ?: "-";
	out = profile_open();
	dump = dump_read(depot, options.since_mark);
	use_ko_option();
	profile_write(out, dump.sites, options.since_mark);
	if (dump_stat(&dump, "lost") || dump_stat(&dump, "missed") || dump_stat(&dump, "replaced"))
		complain("%s has missed events, so the profile is not exact; see 'sdepot stats %s'", depot, depot);
	return 0;
}
