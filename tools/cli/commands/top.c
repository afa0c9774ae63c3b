// SPDX-License-Identifier: GPL-2.0
/* On a terminal each update replaces the last. Elsewhere updates follow one another. */
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "commands/top.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "formats/growth_text.h"
#include "formats/report_text.h"
#include "system/debugfs.h"
#include "system/symbols.h"

#define OTHER_LINES 8	/* on the screen, besides the rows of the two tables */

static GPtrArray *others_sites(const struct dump *dump)
{
	GPtrArray *sites = g_ptr_array_new();

	for (unsigned int i = 0; i < dump->sites->len; i++)
		if (!is_our_own(dump, dump->sites->pdata[i]))
			g_ptr_array_add(sites, dump->sites->pdata[i]);
	return sites;
}

static void print_table(const GPtrArray *rows, unsigned int room, bool only_grown)
{
	print_rows_heading(GROWTH_HEADING);
	for (unsigned int i = 0; i < MIN(rows->len, room) && (!only_grown || has_grown(rows->pdata[i])); i++) {
		print_growth_columns(rows->pdata[i]);
		print_row(rows->pdata[i]);
	}
}

/* @rows come largest first. Growth counts from the mark, or else from the rows of the @first update. */
static void update(const struct dump *dump, const GPtrArray *sites, GPtrArray *rows,
		   const GPtrArray *first, uint64_t running_ms)
{
	bool marked = dump_has_mark(dump);
	struct growth growth = marked ? grow_since_mark(rows, dump, sites) : grow_since_rows(rows, first);
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();
	struct winsize window = {};
	struct amount sum = {};
	unsigned int room;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window))
		printf("\033[H\033[J");
	room = (MAX(window.ws_row ?: 28, 12) - OTHER_LINES) / 2;
	for (unsigned int i = 0; i < rows->len; i++) {
		add_amount(&sum, ((struct row *)rows->pdata[i])->live);
		g_ptr_array_add(ranked, rows->pdata[i]);
	}
	rank_by_growth(ranked);
	printf("%s: %" PRIu64 " bytes in %" PRIu64 " allocations, %" PRIu64 " events lost\n",
	       dump->depot, sum.bytes, sum.allocs,
	       dump_stat(dump, "lost") + dump_stat(dump, "missed"));

	printf("\nNet growth in the ");
	print_duration(0, marked ? dump_stat(dump, "mark_ms") : running_ms);
	printf(" since %s: ", marked ? "the mark" : "the first update");
	print_net_growth(growth);
	print_table(ranked, room, true);
	printf("\nHolding the most");
	print_table(rows, room, false);
}

int cmd_top(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");
	g_autoptr(GTimer) timer = g_timer_new();
	g_autoptr(GPtrArray) first = NULL;

	if (!(options.delay >= 0.01 && options.delay <= 86400) || options.count < 0)
		fail("--delay takes 0.01 to 86400 seconds, and --count a number from 1 up");
	for (int n = 1; !caught_signal; n++) {
		struct dump dump = dump_read(depot, false);
		g_autoptr(GPtrArray) sites = others_sites(&dump);
		g_autoptr(GPtrArray) rows = flat_rows_of(&dump, sites);

		if (n == 1) {
			g_timer_start(timer);
			first = g_ptr_array_ref(rows);
			use_ko_option();
		}
		update(&dump, sites, rows, first, g_timer_elapsed(timer, NULL) * 1000);
		dump_free(&dump);
		if (fflush(stdout) || n == options.count)
			break;
		poll(NULL, 0, options.delay * 1000);
		putchar('\n');
	}
	return 0;
}
