// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "formats/coverage_text.h"
#include "formats/finding_text.h"
#include "formats/frame_text.h"
#include "formats/growth_text.h"
#include "formats/report_text.h"
#include "formats/tally_text.h"
#include "system/symbols.h"

#define MAX_ROWS	100
#define MINOR_ROWS	5	/* of those that are not leaks */
#define STACKS_PER_ROW	2
#define CALLERS		3	/* frames to show beyond the driver's */
#define OTHERS_FRAMES	12	/* of a stack that the driver is not on */

static void print_phrase(char *phrase)
{
	fputs(phrase, stdout);
	g_free(phrase);
}

static void print_total(const GPtrArray *rows)
{
	struct tally tally = {};

	for (unsigned int i = 0; i < rows->len; i++) {
		const GPtrArray *sites = ((struct row *)rows->pdata[i])->sites;

		for (unsigned int n = 0; n < sites->len; n++)
			tally_add(&tally, sites->pdata[n]);
	}
	print_phrase(tally_phrase(&tally));
}

static const char *what_was_judged(const struct report *report)
{
	const struct dump *dump = &report->dump;
	bool others = dump_stat(dump, "others");

	if (!dump_stat(dump, "scanned"))
		return report->only_lost ? "nothing, since the scan did not run" :
			"its own memory and handles, by stacks alone, since the scan did not run";
	if (!report->only_lost)
		return others ? "its own memory and handles, and others' lost memory" :
				"its own memory and handles";
	if (!g_strcmp0(dump->module, "*"))
		return "only lost memory";
	return others ? "only lost memory, its own and others'" : "only its own lost memory";
}

static void print_doubts(const struct report *report)
{
	for (unsigned int i = 0; i < report->doubts->len; i++)
		print_in(YELLOW, "%s: %s.\n", report->verdict == INCONCLUSIVE ? "Why" : "Not exact",
			 (char *)report->doubts->pdata[i]);
}

static void print_verdict(const struct report *report)
{
	const char *module = report->dump.module;
	const char *name = !module	       ? report->dump.depot :
			   strcmp(module, "*") ? module :
						 "the kernel";
	struct tally tally = tally_sites(report->sites);

	if (report->verdict == CLEAN) {
		if (report->outcome == RAN)
			print_in(GREEN, "CLEAN");
		else
			print_in(YELLOW, "FAILED");
		printf(": %s leaked nothing%s", name,
		       report->suppressed.allocs ? " that is not suppressed" : "");
		if (!dump_stat(&report->dump, "from_init"))
			printf(" of what it took while it was watched");
	} else if (report->verdict == LEAKS) {
		print_in(RED, "LEAKS");
		printf(": %s ", name);
		print_phrase(deed_phrase(&tally, "leaked ", "left "));
	} else if (report->verdict == INCONCLUSIVE) {
		print_in(YELLOW, "INCONCLUSIVE");
		printf(": %s ", name);
		print_phrase(deed_phrase(&tally,
					 report->only_lost    ? "seems to have lost " :
					 report->stays_loaded ? "stays loaded, and holds " :
								"seems to have left ", "left "));
	} else if (report->verdict == WAITING) {
		printf("%s has not been loaded yet", name);
	} else {
		printf("%s ", name);
		print_phrase(deed_phrase(&tally, "holds ", "left "));
	}
	printf("%s%s", options.since_mark ? " since the mark" : "",
	       report->outcome == LOAD_FAILED ? ", in a load that failed" :
	       report->outcome == COMMAND_FAILED ? ", but the command failed" : "");
	if (report->by_growth) {
		printf("; net growth: ");
		print_net_growth(report->growth);
		printf(" in ");
		print_duration(0, dump_stat(&report->dump, "mark_ms"));
	}
	if (report->judged)
		printf("; judged: %s", what_was_judged(report));
	print_if_nothing_reached(report);
	putchar('\n');
}

static void print_rounds(const GArray *rounds)
{
	struct amount before = {};

	print_in(BOLD, "\n%5s %12s %8s %12s %8s\n", "round", "bytes", "count", "more bytes",
		 "more");
	for (unsigned int i = 0; i < rounds->len; i++) {
		struct amount now = g_array_index(rounds, struct round, i).held;

		printf("%5u %12" PRIu64 " %8" PRIu64 " %+12" PRId64 " %+8" PRId64 "\n", i + 1,
		       now.bytes, now.allocs, now.bytes - before.bytes, now.allocs - before.allocs);
		before = now;
	}
}

void print_rows_heading(const char *first)
{
	print_in(BOLD, "\n%s %12s %8s  %-16s %s\n", first, "bytes", "count", "allocator",
		 "function");
}

static char *kind_of(const struct row *row)
{
	enum sort sort = ((const struct site *)row->sites->pdata[0])->finding.sort;

	if (row->kind)
		return g_strconcat(row->kind, sort == SORT_REFERENCE ? " reference" :
					      sort == SORT_REGISTERED ? " left" : " record", NULL);
	return strcmp(row->class, "direct") ? g_strjoin(" ", row->class, row->allocator, NULL) :
					      g_strdup(row->allocator);
}

/* The caller has printed the first column. */
void print_row(const struct row *row)
{
	g_autofree char *kind = kind_of(row);

	printf(" %12" PRIu64 " %8" PRIu64 "  %-16s ", row->live.bytes, row->live.allocs, kind);
	if (!strcmp(row->frame->text, UNKNOWN_STACK) && row->object.name)
		puts(row->object.name);
	else
		print_place(row->frame);
}

static void print_stack_frame(const struct frame *frame)
{
	print_frame("    ", frame->text, frame);
}

/* Print up to the last frame in the module of @blamed, and CALLERS more. @blamed may be NULL. */
static void print_frames(const struct site *site, const struct frame *blamed)
{
	unsigned int end = blamed ? site->nr_frames : MIN(site->nr_frames, OTHERS_FRAMES);

	for (unsigned int n = 0; n < end; n++) {
		const struct frame *frame = site->frames[n];

		print_stack_frame(frame);
		if (blamed && (frame == blamed ||
			       (frame->function->module == blamed->function->module &&
				strcmp(frame->function->module->name, VMLINUX))))
			end = MIN(site->nr_frames, n + 1 + CALLERS);
	}
}

/* The caller has begun the line. */
static void print_site(const struct report *report, const struct row *row, const struct site *site)
{
	const struct finding *finding = &site->finding;
	bool has_driver = finding->by == BY_DRIVER &&
			  !(finding->evidence && !g_strcmp0(report->dump.module, "*"));
	struct tally tally = {};

	tally_add(&tally, site);
	putchar(' ');
	print_phrase(tally_phrase(&tally));
	if (finding->by != BY_DRIVER)
		printf(" by %s", finding->by == BY_COMMAND ? "the command" : "others");
	if (has_evidence(finding)) {
		printf(", ");
		print_evidence(finding);
	}
	putchar('\n');
	if (!finding->kind || strcmp(site->frames[0]->text, UNKNOWN_STACK))
		print_frames(site, has_driver ? row->frame : NULL);
	else if (finding->sort == SORT_REFERENCE)
		puts("    (no stack: an inline call such as dev_hold() took one more in each load)");
	if (finding->handed && !row->parent) {
		puts("  last handed to:");
		print_stack_frame(finding->handed);
	}
	if (finding->under && !row->parent) {
		printf("  %s at:\n",
		       finding->sort == SORT_REGISTERED ? "its memory was allocated" :
		       finding->under->finding.sort == SORT_REFERENCE ? "a reference to it was taken" :
		       is_lost(site) ? "that lost memory was allocated" : "the holder was allocated");
		print_frames(finding->under, NULL);
	}
}

/* Rows are numbered 1, 2 and so on, and those that the lost row 1 alone keeps alive 1.1, 1.2. */
struct numbering {
	unsigned int top, under;
	char text[24];
};

static const char *next_number(struct numbering *numbering, const struct row *row)
{
	numbering->top += !row->parent;
	numbering->under = row->parent ? numbering->under + 1 : 0;
	snprintf(numbering->text, sizeof(numbering->text), row->parent ? "%u.%u" : "%u",
		 numbering->top, numbering->under);
	return numbering->text;
}

static void print_stacks(const struct report *report, const struct row *row,
			 struct numbering *numbering)
{
	const char *number = next_number(numbering, row);

	if (numbering->under == 1)
		printf("\nKept alive only by #%u:\n", numbering->top);
	for (unsigned int i = 0; i < MIN(row->sites->len, STACKS_PER_ROW); i++) {
		print_in(BOLD, "\n#%s", number);
		print_site(report, row, row->sites->pdata[i]);
	}
	if (row->sites->len > STACKS_PER_ROW)
		printf("  and %u more, which --json lists\n", row->sites->len - STACKS_PER_ROW);
}

static void print_omitted(const GPtrArray *rows, unsigned int shown)
{
	if (shown < rows->len)
		printf("  and %u more site%s, which --json lists\n", rows->len - shown,
		       plural(rows->len - shown));
}

void print_leaks(const struct report *report)
{
	unsigned int shown = MIN(report->rows->len, MAX_ROWS);
	struct numbering in_table = {}, in_stacks = {};

	if (shown)
		print_rows_heading("  #");
	for (unsigned int i = 0; i < shown; i++) {
		printf("%3s", next_number(&in_table, report->rows->pdata[i]));
		print_row(report->rows->pdata[i]);
	}
	print_omitted(report->rows, shown);
	for (unsigned int i = 0; i < shown; i++)
		print_stacks(report, report->rows->pdata[i], &in_stacks);
}

static void print_growth(const struct report *report)
{
	struct row **rows = (struct row **)report->rows->pdata;
	unsigned int grown = 0, nr = report->rows->len;
	struct numbering numbering = {};

	while (grown < nr && has_grown(rows[grown]))
		grown++;
	if (grown)
		print_rows_heading("  #" GROWTH_HEADING);
	for (unsigned int i = 0; i < MIN(grown, MAX_ROWS); i++) {
		printf("%3u", i + 1);
		print_growth_columns(rows[i]);
		print_row(rows[i]);
	}
	if (grown > MAX_ROWS)
		printf("  and %u more, which --json lists\n", grown - MAX_ROWS);
	for (unsigned int i = 0; i < MIN(grown, MAX_ROWS); i++)
		print_stacks(report, rows[i], &numbering);
	if (grown == nr)
		return;
	printf("\nTurned over, and did not grow:");
	print_rows_heading("   " GROWTH_HEADING);
	for (unsigned int i = grown; i < MIN(nr, grown + MINOR_ROWS); i++) {
		printf("   ");
		print_growth_columns(rows[i]);
		print_row(rows[i]);
	}
	print_omitted(report->rows, grown + MINOR_ROWS);
}

static void print_unrelated(const struct report *report)
{
	unsigned int shown = MIN(report->unrelated_rows->len, MINOR_ROWS);

	printf("\nNot counted, since nothing ties it to this run: others lost ");
	print_total(report->unrelated_rows);
	puts(".");
	for (unsigned int i = 0; i < shown; i++) {
		const struct row *row = report->unrelated_rows->pdata[i];

		printf("\n%s", row->parent ? "With it," : "Unrelated:");
		print_site(report, row, row->sites->pdata[0]);
	}
	print_omitted(report->unrelated_rows, shown);
}

/* In bytes, since the end of the first round, which fills the caches. */
static int64_t growth_of(const struct row *row, const GArray *rounds)
{
	return row->live.bytes - cached_after(&g_array_index(rounds, struct round, 0), row).bytes;
}

static int fastest_first(const void *left, const void *right, void *rounds)
{
	int64_t a = growth_of(*(struct row *const *)left, rounds);
	int64_t b = growth_of(*(struct row *const *)right, rounds);

	return (a < b) - (a > b);
}

/* Say once for each process that it holds something, however small. */
static void print_processes(const GPtrArray *rows)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < rows->len; i++) {
		const GPtrArray *sites = ((struct row *)rows->pdata[i])->sites;

		for (unsigned int n = 0; n < sites->len; n++) {
			const struct holder *holder = &((struct site *)sites->pdata[n])->finding.holder;

			if (holder->kind != HOLDER_PROCESS ||
			    !g_hash_table_add(seen, GUINT_TO_POINTER(holder->pid)))
				continue;
			printf("Some of that stays until ");
			print_holder(holder);
			puts(" closes a file or leaves a folder that has been removed.");
		}
	}
}

static void print_cached(const struct report *report)
{
	g_autofree struct row **rows = g_memdup2(report->cached_rows->pdata,
						 report->cached_rows->len * sizeof(*rows));
	GArray *rounds = report->rounds && report->rounds->len > 1 ? report->rounds : NULL;
	unsigned int i;

	printf("Excused, since %s: ",
	       report->only_lost ? "it is still in use" : "the kernel caches, shares or still uses it");
	print_total(report->cached_rows);
	puts(".");
	if (rounds) {
		g_qsort_with_data(rows, report->cached_rows->len, sizeof(*rows), fastest_first, rounds);
		print_rows_heading("since round 1");
	}
	for (i = 0; i < MIN(report->cached_rows->len, MAX_ROWS); i++) {
		const struct site *largest = rows[i]->sites->pdata[0];

		if (i >= MINOR_ROWS && !(rounds && growth_of(rows[i], rounds) > 0))
			break;
		if (rounds)
			printf("%+13" PRId64, growth_of(rows[i], rounds));
		else
			printf("   ");
		print_row(rows[i]);
		if (largest->finding.evidence && !report->only_lost) {
			printf("%*s", rounds ? 37 : 27, "");
			if (largest->finding.object.name)
				printf("%s: ", largest->finding.object.name);
			print_evidence(&largest->finding);
			putchar('\n');
		}
	}
	if (dump_has_evidence(&report->dump))
		print_omitted(report->cached_rows, i);
	print_processes(report->cached_rows);
}

static void print_unused(const GPtrArray *suppressions)
{
	unsigned int unused = 0;

	for (unsigned int i = 0; i < suppressions->len; i++) {
		const struct suppression *suppression = suppressions->pdata[i];

		if (!suppression->used && unused++ < MAX_ROWS)
			printf("Unused suppression: leak:%s\n", suppression->text);
	}
	if (unused > MAX_ROWS)
		printf("  and %u more, which --json lists\n", unused - MAX_ROWS);
}

static void print_scope(const struct report *report)
{
	const struct dump *dump = &report->dump;
	uint64_t seen = dump_stat(dump, "total_allocs"), loads = dump_stat(dump, "loads");

	printf("\nCovered: %" PRIu64 " allocation%s", seen, plural(seen));
	if (dump->module)
		printf(" of slab, pages, vmalloc, per-CPU memory, DMA blocks and handles");
	if (loads && dump_stat(dump, "from_init"))
		printf(", over %" PRIu64 " whole load%s", loads, plural(loads));
	else if (dump->module)
		printf(", since the watch began");
	puts(".");
	print_reached(report);
	if (report->cached.allocs)
		print_cached(report);
	if (report->rows->len && !report->rounds && !options.ko &&
	    strcmp(((struct row *)report->rows->pdata[0])->frame->text, UNKNOWN_STACK) &&
	    !source_of(((struct row *)report->rows->pdata[0])->frame).file)
		puts("For files and lines, give --ko a module file that has debug info, or install the kernel's debug package.");
	if (report->suppressed.allocs) {
		printf("Suppressed: ");
		print_phrase(tally_phrase(&report->suppressed_sorts));
		puts(".");
	}
	print_unused(report->suppressions);
}

void print_coverage(const struct report *report)
{
	print_scope(report);
	print_doubts(report);
}

static void print_incident(const struct incident *incident)
{
	print_in(BOLD, "\n%s\n", incident->headline);
	if (incident->message)
		printf("  %s\n", incident->message);
	for (unsigned int i = 0; i < incident->frames->len; i++)
		print_stack_frame(frame_from(incident->frames->pdata[i]));
}

void print_incidents(const struct incidents *incidents)
{
	unsigned int warnings = incidents->nr_warnings, oopses = incidents->nr_oopses;

	print_in(RED, oopses ? "OOPSED" : "WARNED");
	printf(": the kernel had ");
	if (oopses)
		printf("%u oops%s%s", oopses, oopses == 1 ? "" : "es", warnings ? " and " : "");
	if (warnings)
		printf("%u warning%s", warnings, plural(warnings));
	puts(" during the run");
	for (unsigned int i = 0; i < incidents->first->len; i++)
		print_incident(incidents->first->pdata[i]);
	putchar('\n');
}

void report_print(const struct report *report)
{
	if (report->incidents)
		print_incidents(report->incidents);
	print_verdict(report);
	/* The reasons come first then, since nothing below can be relied on. */
	if (report->verdict == INCONCLUSIVE)
		print_doubts(report);
	if (report->rounds && options.repeat > 1)
		print_rounds(report->rounds);
	if (report->by_growth)
		print_growth(report);
	else
		print_leaks(report);
	if (report->unrelated.allocs)
		print_unrelated(report);
	print_scope(report);
	if (report->verdict != INCONCLUSIVE)
		print_doubts(report);
}
