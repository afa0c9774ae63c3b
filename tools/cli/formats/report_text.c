// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "formats/report_text.h"
#include "system/symbols.h"

#define MAX_ROWS	100
#define CACHED_ROWS	5
#define STACKS_PER_ROW	2
#define CALLERS		3	/* frames to show beyond the driver's */

/* The next call overwrites the result. */
static const char *amount_of(struct amount amount)
{
	static char text[80];

	snprintf(text, sizeof(text), "%" PRIu64 " byte%s in %" PRIu64 " allocation%s", amount.bytes,
		 plural(amount.bytes), amount.allocs, plural(amount.allocs));
	return text;
}

static void print_verdict(const struct report *report)
{
	const char *module = report->dump.module;
	const char *name = !module	       ? report->dump.depot :
			   strcmp(module, "*") ? module :
						 "the kernel";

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
		printf(": %s leaked %s", name, amount_of(report->held));
	} else if (report->verdict == INCONCLUSIVE) {
		print_in(YELLOW, "INCONCLUSIVE");
		printf(": %s %s %s", name,
		       report->stays_loaded ? "stays loaded, and holds" : "seems to have left",
		       amount_of(report->held));
	} else if (report->verdict == WAITING) {
		printf("%s has not been loaded yet", name);
	} else {
		printf("%s holds %s", name, amount_of(report->held));
	}
	if (report->held.allocs != report->direct.allocs)
		printf(" (%" PRIu64 " bytes through kernel interfaces)",
		       report->held.bytes - report->direct.bytes);
	printf("%s%s\n", options.since_mark ? " since the mark" : "",
	       report->outcome == LOAD_FAILED ? ", in a load that failed" :
	       report->outcome == COMMAND_FAILED ? ", but the command failed" : "");
}

static void print_rounds(const GArray *rounds)
{
	struct amount before = {};

	print_in(BOLD, "\n%5s %12s %8s %12s %8s\n", "round", "bytes", "count", "more bytes",
		 "more");
	for (unsigned int i = 0; i < rounds->len; i++) {
		struct amount now = g_array_index(rounds, struct amount, i);

		printf("%5u %12" PRIu64 " %8" PRIu64 " %+12" PRId64 " %+8" PRId64 "\n", i + 1,
		       now.bytes, now.allocs, now.bytes - before.bytes, now.allocs - before.allocs);
		before = now;
	}
}

static void print_source(const struct frame *frame)
{
	struct source_line source = source_of(frame);
	g_autofree char *file = source.file ? g_path_get_basename(source.file) : NULL;

	if (file)
		printf("  %s:%d", file, source.line);
	putchar('\n');
}

void print_rows_heading(const char *first)
{
	print_in(BOLD, "\n%s %12s %8s  %-16s %s\n", first, "bytes", "count", "allocator",
		 "function");
}

/* The caller has printed the first column. */
void print_row(const struct row *row)
{
	g_autofree char *kind = strcmp(row->class, "direct") ?
		g_strjoin(" ", row->class, row->allocator, NULL) : g_strdup(row->allocator);

	printf(" %12" PRIu64 " %8" PRIu64 "  %-16s %s", row->live.bytes, row->live.allocs, kind,
	       source_of(row->frame).file ? row->frame->function->name : row->frame->text);
	print_source(row->frame);
}

static void print_stacks(const struct row *row, unsigned int number)
{
	for (unsigned int i = 0; i < MIN(row->sites->len, STACKS_PER_ROW); i++) {
		const struct site *site = row->sites->pdata[i];
		unsigned int end = site->nr_frames;

		print_in(BOLD, "\n#%u", number);
		printf(" %s\n", amount_of(site->live));
		for (unsigned int n = 0; n < end; n++) {
			const struct frame *frame = site->frames[n];

			printf("    %s", frame->text);
			print_source(frame);
			/* Show all of the driver's frames, and CALLERS more. */
			if (frame == row->frame ||
			    (frame->function->module == row->frame->function->module &&
			     strcmp(frame->function->module->name, VMLINUX)))
				end = MIN(site->nr_frames, n + 1 + CALLERS);
		}
	}
	if (row->sites->len > STACKS_PER_ROW)
		printf("  and %u more, which --json lists\n", row->sites->len - STACKS_PER_ROW);
}

static void print_cached(const struct report *report)
{
	g_autoptr(GPtrArray) rows = rows_of(&report->dump, report->dump.sites);
	unsigned int shown = 0;

	printf("Not judged, since the kernel caches or shares such memory: %s.\n",
	       amount_of(report->cached));
	for (unsigned int i = 0; i < rows->len && shown < CACHED_ROWS; i++) {
		const struct row *row = rows->pdata[i];

		if (is_cached(row->sites->pdata[0])) {
			printf("   ");
			print_row(row);
			shown++;
		}
	}
}

static void print_coverage(const struct report *report)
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
	if (report->cached.allocs)
		print_cached(report);
	if (report->rows->len && !report->rounds && !options.ko &&
	    !source_of(((struct row *)report->rows->pdata[0])->frame).file)
		puts("For files and lines, give --ko a module file that has debug info.");
	if (report->suppressed.allocs)
		printf("Suppressed: %s.\n", amount_of(report->suppressed));
	for (unsigned int i = 0; i < report->suppressions->len; i++) {
		const struct suppression *suppression = report->suppressions->pdata[i];

		if (!suppression->used)
			printf("Unused suppression: leak:%s\n", suppression->text);
	}
	for (unsigned int i = 0; i < report->doubts->len; i++)
		print_in(YELLOW, "Not exact: %s.\n", (char *)report->doubts->pdata[i]);
	if (!report->doubts->len)
		puts("Nothing was lost.");
}

static void print_incident(const struct incident *incident)
{
	print_in(BOLD, "\n%s\n", incident->headline);
	if (incident->message)
		printf("  %s\n", incident->message);
	for (unsigned int i = 0; i < incident->frames->len; i++) {
		const struct frame *frame = frame_from(incident->frames->pdata[i]);

		printf("    %s", frame->text);
		print_source(frame);
	}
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
	unsigned int shown = MIN(report->rows->len, MAX_ROWS);

	if (report->incidents)
		print_incidents(report->incidents);
	print_verdict(report);
	if (report->rounds && options.repeat > 1)
		print_rounds(report->rounds);
	if (shown)
		print_rows_heading("  #");
	for (unsigned int i = 0; i < shown; i++) {
		printf("%3u", i + 1);
		print_row(report->rows->pdata[i]);
	}
	if (shown < report->rows->len)
		printf("  and %u smaller sites, which --json lists\n", report->rows->len - shown);
	for (unsigned int i = 0; i < shown; i++)
		print_stacks(report->rows->pdata[i], i + 1);
	print_coverage(report);
}
