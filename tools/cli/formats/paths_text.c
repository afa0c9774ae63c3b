// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "formats/paths_text.h"
#include "formats/report_text.h"
#include "formats/tally_text.h"

#define MAX_ALIKE 8	/* further paths to name for one leak, or as not reached */

/* What follows "if CALL fails, then". A leak has a sentence of its own. */
static const char * const consequences[NR_PATH_RESULTS] = {
	[PATH_INCONCLUSIVE] = "there is no verdict",
	[PATH_IN_USE] = "the driver stays in use",
	[PATH_PINNED] = "the driver cannot be unloaded",
	[PATH_WARNED] = "the kernel warns",
	[PATH_CRASHED] = "the kernel crashes",
	[PATH_HUNG] = "a task hangs in the kernel",
};

static void print_verdict(const struct paths *paths)
{
	unsigned int tried = paths->all->len - paths->counts[PATH_NOT_REACHED];
	const char *name = paths->whole.dump.module;

	if (paths->whole.verdict == LEAKS) {
		print_in(RED, "LEAKS");
		printf(": %s has %u leak%s on", name, paths->leaks->len, plural(paths->leaks->len));
	} else if (paths->whole.verdict == CLEAN) {
		print_in(GREEN, "CLEAN");
		printf(": %s leaked nothing on", name);
	} else {
		print_in(YELLOW, "INCONCLUSIVE");
		printf(": %s showed no leak on", name);
	}
	printf(" %u error path%s", tried, plural(tried));
	if (paths->plain.verdict == LEAKS)
		printf(", and leaks with no call failing");
	else if (!paths->planned)
		printf(", since it made no call that can fail");
	putchar('\n');
}

static void print_omitted(unsigned int nr)
{
	if (nr > MAX_ALIKE)
		printf("  and %u more, which --json lists\n", nr - MAX_ALIKE);
}

static void print_leak(const struct path_leak *leak)
{
	const struct path *first = leak->paths->len ? leak->paths->pdata[0] : NULL;
	struct tally tally = tally_sites(leak->report.sites);
	uint64_t bytes = tally.of[SORT_ALLOCATION].bytes;
	g_autofree char *place = place_of(leak->frame);
	g_autofree char *phrase = tally_phrase(&tally);

	if (first)
		print_in(BOLD, "\nif %s, then ", first->what);
	else
		print_in(BOLD, "\nin a round in which no call failed, ");
	if (bytes)
		print_in(BOLD, "%" PRIu64 " byte%s from %s leak%s\n", bytes, plural(bytes), place,
			 bytes == 1 ? "s" : "");
	else
		print_in(BOLD, "%s leaves %s\n", place, phrase);
	if (first)
		printf("  to repeat it: --fail %s\n", first->site);
	for (unsigned int i = 1; i < MIN(leak->paths->len, MAX_ALIKE + 1); i++) {
		const struct path *path = leak->paths->pdata[i];

		printf("  also if %s: --fail %s\n", path->what, path->site);
	}
	print_omitted(leak->paths->len - !!first);
	print_leaks(&leak->report);
}

static void print_trouble(const struct path *path)
{
	print_in(BOLD, "\nif %s, then %s\n", path->what, consequences[path->result]);
	if (path->detail)
		printf("  %s\n", path->detail);
	printf("  to repeat it: --fail %s%s\n", path->site,
	       path->from_journal ? " (this result is from the journal)" : "");
}

static void print_rounds(const struct paths *paths)
{
	unsigned int nr_calls = paths->calls.all->len, from_journal = 0, unreached = 0;

	for (unsigned int i = 0; i < paths->all->len; i++)
		from_journal += ((struct path *)paths->all->pdata[i])->from_journal;
	printf("\nError paths: %u call site%s can fail; %u of %u round%s done", nr_calls,
	       plural(nr_calls), paths->all->len, paths->planned, plural(paths->planned));
	if (from_journal)
		printf(", %u of them earlier", from_journal);
	for (enum path_result result = 0; result < NR_PATH_RESULTS; result++) {
		g_autofree char *word = g_strdelimit(g_strdup(path_result_names[result]), "_", ' ');

		if (paths->counts[result])
			printf("; %s: %u", word, paths->counts[result]);
	}
	puts(".");
	for (unsigned int i = 0; i < paths->all->len; i++) {
		const struct path *path = paths->all->pdata[i];

		if (path->result == PATH_NOT_REACHED && unreached++ < MAX_ALIKE)
			printf("  not reached: the round in which %s (--fail %s)\n", path->what,
			       path->site);
	}
	print_omitted(unreached);
}

void paths_print(const struct paths *paths)
{
	const struct report *whole = &paths->whole;

	if (whole->incidents)
		print_incidents(whole->incidents);
	print_verdict(paths);
	for (unsigned int i = 0; i < paths->all->len; i++)
		if (consequences[((struct path *)paths->all->pdata[i])->result])
			print_trouble(paths->all->pdata[i]);
	for (unsigned int i = 0; i < paths->leaks->len; i++)
		print_leak(paths->leaks->pdata[i]);
	if (paths->plain.rows->len) {
		print_in(BOLD, "\nwith no call failing, it %s this\n",
			 paths->plain.verdict == LEAKS ? "leaks" : "seems to leave");
		print_leaks(&paths->plain);
	}
	print_rounds(paths);
	print_coverage(whole);
}
