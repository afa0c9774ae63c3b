// SPDX-License-Identifier: GPL-2.0
/* Waiting for deferred frees once a module has gone, and saying what is left. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "../compat.h"
#include "watch.h"

#define POLL	(HZ / 20)
#define QUIET	(5 * HZ / 2)	/* with nothing freed, before what is left is a leak */
#define LONGEST	(8 * HZ)
#define CENSUSES 3

static DECLARE_WAIT_QUEUE_HEAD(state_changed);

static enum watch_state state_of(const struct watch *watch)
{
	return READ_ONCE(watch->state);
}

static bool still_settling(const struct watch *watch, long after_jiffies)
{
	return !wait_event_timeout(state_changed, state_of(watch) != WATCH_SETTLING, after_jiffies);
}

static u64 nr_leaks(const struct sdepot_ledger_stats *stats)
{
	return stats->live[SDEPOT_DIRECT].allocs + stats->live[SDEPOT_INDIRECT].allocs;
}

/* Return whether what is left is surely the driver's. A holder that moves can spoil one count. */
static bool excuse_what_others_hold(struct watch *watch, u64 *left)
{
	struct sdepot_ledger_stats stats;
	bool sure = true;
	int i;

	for (i = 0; i < CENSUSES && *left && still_settling(watch, i ? POLL : 0); i++) {
		sure = census_take(watch);
		if (!sdepot_ledger_read_stats(watch->ledger, &stats))
			*left = nr_leaks(&stats);
	}
	return sure;
}

/* It takes no lock, so that a holder of watch_lock can wait for it. */
static void settle(struct work_struct *work)
{
	struct watch *watch = container_of(work, struct watch, settle_work);
	unsigned long start = jiffies, changed = start;
	struct sdepot_ledger_stats stats;
	u64 left = U64_MAX;
	bool sure;

	do {
		if (left != U64_MAX)
			hasten_frees();
		rcu_barrier();
		if (!sdepot_ledger_read_stats(watch->ledger, &stats) && nr_leaks(&stats) != left) {
			left = nr_leaks(&stats);
			changed = jiffies;
		}
	} while (left && time_before(jiffies, changed + QUIET) &&
		 time_before(jiffies, start + LONGEST) && still_settling(watch, POLL));

	/* Frees that are still coming would show as leaks. */
	sure = time_after_eq(jiffies, changed + QUIET);
	sure &= excuse_what_others_hold(watch, &left);
	if (left && !sure && still_settling(watch, 0))
		atomic_long_inc(&watch->missed);
	cmpxchg(&watch->state, WATCH_SETTLING, WATCH_SETTLED);
	wake_up_all(&state_changed);
}

void verdict_set_state(struct watch *watch, enum watch_state state)
{
	WRITE_ONCE(watch->state, state);
	wake_up_all(&state_changed);
	if (state == WATCH_SETTLING)
		queue_work(system_long_wq, &watch->settle_work);
	else
		flush_work(&watch->settle_work);
}

/* While its module is loaded, that can include calls that are only just starting. */
static unsigned long nr_missed(const struct watch *watch)
{
	return atomic_long_read(&watch->missed) + max(atomic_long_read(&watch->unprobed), 0L) +
	       !SDEPOT_KNOWN_ALLOCATORS;
}

static int verdict_show(struct seq_file *seq, void *unused)
{
	const struct watch *watch = seq->private;
	struct sdepot_ledger_stats stats;
	enum watch_state state;
	int err;

	err = wait_event_interruptible(state_changed, (state = state_of(watch)) != WATCH_SETTLING) ?:
		      sdepot_ledger_read_stats(watch->ledger, &stats);
	if (err)
		return err;
	if (state == WATCH_WAITING)
		seq_puts(seq, "waiting\n");
	else if (state == WATCH_LOADED)
		seq_puts(seq, "loaded\n");
	else if (state == WATCH_STOPPED || stats.lost || stats.replaced || stats.unknown.allocs ||
		 nr_missed(watch))
		seq_puts(seq, "inconclusive\n");
	else
		seq_puts(seq, nr_leaks(&stats) ? "leaks\n" : "clean\n");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(verdict);

static void show_stats(const struct sdepot_tracker *tracker, struct seq_file *seq)
{
	const struct watch *watch = container_of(tracker, struct watch, tracker);

	seq_printf(seq, "state: %d\nloads: %u\nfrom_init: %d\nmissed: %lu\n", state_of(watch),
		   READ_ONCE(watch->loads), READ_ONCE(watch->from_init), nr_missed(watch));
}

void verdict_init(struct watch *watch)
{
	INIT_WORK(&watch->settle_work, settle);
	watch->tracker = (struct sdepot_tracker){
		watch_allocators, watch_classify, show_stats, THIS_MODULE
	};
}

void verdict_add_file(struct watch *watch)
{
	debugfs_create_file("verdict", 0400, sdepot_debugfs_dir(sdepot_ledger_depot(watch->ledger)),
			    watch, &verdict_fops);
}
