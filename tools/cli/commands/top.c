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
#include "formats/report_text.h"
#include "system/debugfs.h"
#include "system/symbols.h"

struct change {
	const struct row *row;
	int64_t rate;	/* bytes a second */
};

static int fastest_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return (a->rate < b->rate) - (a->rate > b->rate);
}

/* A row that @before lacks has grown from zero. At the first update, @before is NULL. */
static GArray *changes(const GPtrArray *rows, const GPtrArray *before, double seconds)
{
	g_autoptr(GHashTable) old = g_hash_table_new(row_hash, row_equal);
	GArray *all = g_array_new(false, false, sizeof(struct change));

	for (unsigned int i = 0; before && i < before->len; i++)
		g_hash_table_add(old, before->pdata[i]);
	for (unsigned int i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i], *was = g_hash_table_lookup(old, row);
		int64_t grown = row->live.bytes - (was ? was->live.bytes : 0);
		struct change change = { row, before ? grown / seconds + (grown > 0) * 0.99 : 0 };

		g_array_append_val(all, change);
	}
	return all;
}

static void print_table(const char *title, const GArray *all, unsigned int room, bool only_growing)
{
	printf("\n%s", title);
	print_rows_heading("     bytes/s");
	for (unsigned int i = 0; i < MIN(all->len, room); i++) {
		const struct change *change = &g_array_index(all, struct change, i);

		if (only_growing && change->rate <= 0)
			break;
		printf("%+12" PRId64, change->rate);
		print_row(change->row);
	}
}

static void update(const struct dump *dump, GArray *all)
{
	struct winsize window = {};
	struct amount sum = {};
	unsigned int room;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window))
		printf("\033[H\033[J");
	room = (MAX(window.ws_row ?: 28, 12) - 8) / 2;
	for (unsigned int i = 0; i < all->len; i++)
		add_amount(&sum, g_array_index(all, struct change, i).row->live);
	printf("%s: %" PRIu64 " bytes in %" PRIu64 " allocations, %" PRIu64 " events lost\n",
	       dump->depot, sum.bytes, sum.allocs,
	       dump_stat(dump, "lost") + dump_stat(dump, "missed"));
	print_table("Holding the most", all, room, false);
	g_array_sort(all, fastest_first);
	print_table("Growing the fastest", all, room, true);
}

int cmd_top(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");
	g_autoptr(GTimer) timer = g_timer_new();
	g_autoptr(GPtrArray) before = NULL;

	if (!(options.delay >= 0.01 && options.delay <= 86400) || options.count < 0)
		fail("--delay takes 0.01 to 86400 seconds, and --count a number from 1 up");
	for (int n = 1; !caught_signal; n++) {
		struct dump dump = dump_read(depot, false);
		GPtrArray *rows = flat_rows_of(&dump, dump.sites);
		g_autoptr(GArray) all = changes(rows, before, g_timer_elapsed(timer, NULL));

		g_timer_start(timer);
		if (n == 1)
			use_ko_option();
		update(&dump, all);
		dump_free(&dump);
		g_clear_pointer(&before, g_ptr_array_unref);
		before = rows;
		if (fflush(stdout) || n == options.count)
			break;
		poll(NULL, 0, options.delay * 1000);
		putchar('\n');
	}
	return 0;
}
