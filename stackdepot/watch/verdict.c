// SPDX-License-Identifier: GPL-2.0
/*
 * A worker waits for deferred frees and has the watch judged, while its state is WATCH_SETTLING.
 * Any other state cancels that. The worker takes no lock that a holder of watch_lock could wait on.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "calls.h"
#include "evidence/flush.h"
#include "evidence/judge.h"
#include "evidence/rules.h"
#include "peek.h"
#include "verdict.h"

#define POLL	(HZ / 20)
#define QUIET	(5 * HZ / 2)	/* with nothing freed, before what is still held is a leak */
#define LONGEST	(8 * HZ)

static DECLARE_WAIT_QUEUE_HEAD(state_changed);

static enum watch_state state_of(const struct watch *watch)
{
	/* Pairs with settle(), so that a verdict is whole before its state shows. */
	return smp_load_acquire(&watch->state);
}

static bool still_settling(const struct watch *watch, long after_jiffies)
{
	return !wait_event_timeout(state_changed, state_of(watch) != WATCH_SETTLING, after_jiffies);
}

static u64 nr_leaks(const struct sdepot_ledger_stats *stats)
{
	return stats->live[SDEPOT_DIRECT].allocs + stats->live[SDEPOT_INDIRECT].allocs;
}

struct settling {
	struct watch *watch;
	struct sdepot_ledger_stats stats;
	unsigned long deadline, changed;
};

/* Return whether the count of leaks has stood still for @quiet, or is 0. */
static bool await_frees(struct settling *s, unsigned long quiet)
{
	bool first = true, changed;

	do {
		u64 before = nr_leaks(&s->stats);

		/* Most drivers leave nothing for a flush to find. */
		if (!first || quiet)
			flush_deferred_frees();
		rcu_barrier();
		changed = sdepot_ledger_read_stats(s->watch->ledger, &s->stats) ||
			  nr_leaks(&s->stats) != before;
		if (changed)
			s->changed = jiffies;
		if (!nr_leaks(&s->stats) ||
		    (!first && !changed && time_after_eq(jiffies, s->changed + quiet)))
			return true;
		first = false;
	} while (time_before(jiffies, s->deadline) && still_settling(s->watch, quiet ? POLL : 0));
	return false;
}

/* Another module may have taken its place, and would then be coming or live. */
static bool is_still_there(unsigned long mod)
{
	enum module_state state;

	return peek_word(mod + offsetof(struct module, mkobj.mod)) == mod &&
	       peek(&state, mod + offsetof(struct module, state)) && state >= MODULE_STATE_GOING;
}

/* A module's data is freed some time after it has gone, and until then holds what it leaked. */
static void await_modules_memory(const struct settling *s)
{
	const struct member *member;

	for_each_watched(member, s->watch)
		while (member->last && is_still_there(member->last) &&
		       time_before(jiffies, s->deadline) && still_settling(s->watch, 1))
			;
}

/* Return whether the verdict rests on anything that might yet be freed. */
static bool judge_now(struct settling *s, bool still_loaded, bool unsettled)
{
	struct findings *findings;
	bool any_held;

	flush_stale_pointers();
	findings = judge(s->watch, still_loaded);
	if (!findings) {
		if (still_settling(s->watch, 0))
			atomic_long_inc(&s->watch->missed);
		return false;
	}
	any_held = findings->held_leaks;
	findings->unsettled = any_held && unsettled;
	findings_publish(s->watch, findings);
	sdepot_ledger_read_stats(s->watch->ledger, &s->stats);
	return any_held;
}

static void settle(struct work_struct *work)
{
	struct watch *watch = container_of(work, struct watch, settle_work);
	struct settling s = { watch, .deadline = jiffies + LONGEST, .changed = jiffies };
	bool still_loaded = watch->whole_kernel || watch->nr_loaded || watch_is_of_device(watch);

	if (still_loaded && !watch_is_of_device(watch)) {
		judge_now(&s, true, false);
	} else {
		await_modules_memory(&s);
		await_frees(&s, 0);
		/* What is lost stays lost, so only what is held is worth waiting for. */
		if (judge_now(&s, false, false)) {
			s.deadline = max(s.deadline, jiffies + QUIET + HZ);
			judge_now(&s, false, !await_frees(&s, QUIET));
		}
	}
	cmpxchg(&watch->state, WATCH_SETTLING, still_loaded ? WATCH_SCANNED : WATCH_SETTLED);
	wake_up_all(&state_changed);
}

/* WATCH_SETTLING starts a judgement. Any other state cancels one, and waits for its worker. */
void verdict_set_state(struct watch *watch, enum watch_state state)
{
	lockdep_assert_held(&watch_lock);
	/* Pairs with state_of(). */
	smp_store_release(&watch->state, state);
	wake_up_all(&state_changed);
	if (state == WATCH_SETTLING)
		queue_work(system_long_wq, &watch->settle_work);
	else
		flush_work(&watch->settle_work);
}

/* Wait for a judgement that is under way. Unlike the other calls, this needs no lock. */
int verdict_wait(const struct watch *watch)
{
	return wait_event_killable(state_changed, state_of(watch) != WATCH_SETTLING);
}

/* The summary of the latest findings, without their lists. */
static struct findings summary_of(const struct watch *watch)
{
	struct mutex *lock = (struct mutex *)&watch->findings_lock;
	struct findings summary = {};

	mutex_lock(lock);
	if (watch->findings)
		summary = *watch->findings;
	mutex_unlock(lock);
	return summary;
}

static unsigned long nr_doubts(const struct watch *watch, const struct findings *summary)
{
	return atomic_long_read(&watch->missed) + summary->undecided + summary->unsettled;
}

static const char *verdict_of(const struct watch *watch, enum watch_state state,
			      const struct sdepot_ledger_stats *stats)
{
	struct findings summary = summary_of(watch);

	if (state == WATCH_WAITING)
		return "waiting";
	if (state == WATCH_LOADED)
		return "loaded";
	if (state == WATCH_STOPPED || stats->lost || stats->replaced || stats->unknown.allocs ||
	    nr_doubts(watch, &summary))
		return "inconclusive";
	return nr_leaks(stats) ? "leaks" : "clean";
}

static int verdict_show(struct seq_file *seq, void *unused)
{
	const struct watch *watch = seq->private;
	struct sdepot_ledger_stats stats;
	enum watch_state state;
	int err;

	do {
		err = wait_event_interruptible(state_changed,
					       (state = state_of(watch)) != WATCH_SETTLING) ?:
		      sdepot_ledger_read_stats(watch->ledger, &stats);
	} while (!err && state != state_of(watch));
	if (!err)
		seq_printf(seq, "%s\n", verdict_of(watch, state, &stats));
	return err;
}
DEFINE_SHOW_ATTRIBUTE(verdict);

static void show_stats(const struct sdepot_tracker *tracker, struct seq_file *seq)
{
	const struct watch *watch = watch_of(tracker);
	struct findings summary = summary_of(watch);

	seq_printf(seq, "state: %d\nloads: %u\nfrom_init: %d\nmissed: %lu\n", state_of(watch),
		   READ_ONCE(watch->loads), READ_ONCE(watch->from_init), nr_doubts(watch, &summary));
	seq_printf(seq, "undecided: %lu\nunsettled: %d\nothers: %d\n", summary.undecided,
		   summary.unsettled, watch->whole_kernel || watch->command);
	seq_printf(seq, "scanned: %d\nscan_bytes: %llu\nscan_ms: %llu\n", summary.scanned,
		   summary.scan_bytes, summary.scan_ms);
	seq_printf(seq, "failed: %u\n", calls_failed(watch));
}

static struct sdepot_origin classify(const struct sdepot_tracker *tracker, char *text)
{
	return rules_apply(text, watch_of(tracker)->whole_kernel).origin;
}

void verdict_init(struct watch *watch)
{
	INIT_WORK(&watch->settle_work, settle);
	mutex_init(&watch->findings_lock);
	watch->tracker = (struct sdepot_tracker){
		.allocators = allocator_names,
		.classify = classify,
		.show_stats = show_stats,
		.owner = THIS_MODULE,
		.examine = findings_examine,
	};
}

void verdict_add_file(struct watch *watch)
{
	debugfs_create_file("verdict", 0400, sdepot_debugfs_dir(watch->depot),
			    watch, &verdict_fops);
}
