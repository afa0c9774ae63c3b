// SPDX-License-Identifier: GPL-2.0
/*
 * Many structures have a list node and then a callback, and to cancel one of those as a timer would
 * wreck the kernel. So an object counts only if the kernel's own queue of its kind leads to it.
 */
#include <linux/hrtimer.h>

#include "../peek.h"
#include "../slab/slab.h"
#include "armed.h"

#define MAX_STEPS	65536	/* along one bucket of the timer wheel */
#define TRIES		3	/* since the queues are not locked */

/* As container_of(), for a callback of any type. NULL unless all of the object is in @within. */
#define AROUND(type, member, addr, within) \
	((type *)if_within((addr) - offsetof(type, member), sizeof(type), within))

static unsigned long if_within(unsigned long start, size_t size, struct sdepot_range within)
{
	return range_has(within, start) && range_has(within, start + size - 1) ? start : 0;
}

static void sample_expired(struct timer_list *timer)
{
}

/* The offset from the per-CPU address of a timer wheel to the bucket that a timer's @flags name. */
static unsigned long bucket_offset(u32 flags)
{
	return per_cpu_offset(flags & TIMER_CPUMASK) + (flags >> TIMER_ARRAYSHIFT) * sizeof(struct hlist_head);
}

/* The wheels are not exported, but a timer that has just been queued is first in its bucket. */
static unsigned long wheel_for(u32 flags)
{
	static struct timer_list sample;
	unsigned long wheel;

	lockdep_assert_held(&watch_lock);
	timer_setup(&sample, sample_expired, flags & (TIMER_DEFERRABLE | TIMER_PINNED));
	mod_timer(&sample, jiffies + 24 * 3600UL * HZ);
	wheel = (unsigned long)READ_ONCE(sample.entry.pprev) - bucket_offset(READ_ONCE(sample.flags));
	timer_delete_sync(&sample);
	return wheel;
}

/* Return the bucket that has @timer, or 0. */
static unsigned long bucket_of(const struct timer_list *timer)
{
	unsigned long node = (unsigned long)&timer->entry, bucket, at;
	struct timer_list copy;
	int steps;

	if (!peek(&copy, timer) || peek_word((unsigned long)copy.entry.pprev) != node ||
	    (copy.entry.next && peek_word((unsigned long)&copy.entry.next->pprev) != node) ||
	    (copy.flags & TIMER_CPUMASK) >= nr_cpu_ids)
		return 0;
	bucket = wheel_for(copy.flags) + bucket_offset(copy.flags);
	for (at = bucket, steps = 0; at && at != node && steps < MAX_STEPS; steps++)
		at = peek_word(at);
	return at == node ? bucket : 0;
}

/* Return false if the bucket changed under us. */
static bool visit_bucket(unsigned long bucket, timer_fn fn, void *data)
{
	unsigned long before = bucket, node;
	struct timer_list copy;
	int steps;

	for (steps = 0; steps < MAX_STEPS; steps++) {
		node = peek_word(before);
		if (!node || node == bucket)
			return before == bucket || peek_word(peek_word(before + sizeof(long))) == before;
		if (!peek(&copy, node) || (unsigned long)copy.entry.pprev != before)
			return false;
		if (copy.function == delayed_work_timer_fn)
			fn(data, (struct sdepot_range){ node - offsetof(struct delayed_work, timer),
							sizeof(struct delayed_work) });
		else
			fn(data, (struct sdepot_range){ node, sizeof(copy) });
		/* @fn may have cancelled it. */
		if (peek_word(before) == node)
			before = node;
	}
	return true;
}

static void visit_wheel(unsigned long wheel, int cpu, timer_fn fn, void *data)
{
	u32 index;
	int i;

	for (index = 0; index <= TIMER_ARRAYMASK >> TIMER_ARRAYSHIFT; index++)
		for (i = 0; i < TRIES; i++)
			if (visit_bucket(wheel + bucket_offset(cpu | index << TIMER_ARRAYSHIFT), fn, data))
				break;
}

/*
 * Call @fn with the memory of each queued timer, or of its delayed work. The size of a wheel is
 * private, so this goes past its end, and only armed_around() can tell a timer from a look-alike.
 */
void armed_visit_timers(timer_fn fn, void *data)
{
	static const u32 kinds[] = { 0, TIMER_PINNED, TIMER_DEFERRABLE };
	unsigned long wheel;
	u32 kind;
	int cpu;

	for (kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		wheel = wheel_for(kinds[kind]);
		for_each_online_cpu(cpu) {
			visit_wheel(wheel, cpu, fn, data);
			cond_resched();
		}
	}
}

/*
 * Return the pool_workqueue that @work is queued on, or 0. That struct is private, but its first
 * two words point to its worker pool and its workqueue.
 */
static unsigned long queue_of(const struct work_struct *work)
{
	const unsigned long queued = WORK_STRUCT_PENDING | WORK_STRUCT_PWQ;
	unsigned long node = (unsigned long)&work->entry, data = peek_word((unsigned long)&work->data);
	unsigned long queue = (slab_is_known() ? slab_object_start(data) : 0) ?: data & ~0xffUL;
	unsigned long workqueue = peek_word(queue + sizeof(long));

	if ((data & queued) != queued || !IS_ALIGNED(queue, 256) || !page_behind(peek_word(queue)) ||
	    peek_word(peek_word((unsigned long)&work->entry.prev)) != node)
		return 0;
	/* A workqueue begins with the list of its queues. */
	return workqueue && peek_word(peek_word(workqueue) + sizeof(long)) == workqueue ? queue : 0;
}

static enum hrtimer_restart never_runs(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

/* The per-CPU address of the hrtimer_clock_base for @clock and @mode. */
static unsigned long clock_base(clockid_t clock, enum hrtimer_mode mode)
{
	static struct hrtimer sample;
	unsigned long base;

	lockdep_assert_held(&watch_lock);
	migrate_disable();
	hrtimer_setup(&sample, never_runs, clock, mode);
	base = (unsigned long)sample.base - per_cpu_offset(smp_processor_id());
	migrate_enable();
	return base;
}

static bool is_clock_base(unsigned long addr)
{
	unsigned long first = clock_base(CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	unsigned long last = clock_base(CLOCK_TAI, HRTIMER_MODE_ABS_SOFT);
	int cpu;

	for_each_possible_cpu(cpu)
		if (addr - per_cpu_offset(cpu) - first <= last - first)
			return true;
	return false;
}

/* Newer kernels hide struct hrtimer_clock_base, so measure between two adjacent bases. */
static size_t size_of_clock_base(void)
{
	return clock_base(CLOCK_REALTIME, HRTIMER_MODE_ABS_HARD) - clock_base(CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
}

static bool has_word(unsigned long start, size_t size, unsigned long word)
{
	size_t i;

	for (i = 0; i < size; i += sizeof(long))
		if (peek_word(start + i) == word)
			return true;
	return false;
}

/* Return the clock base that @timer is queued on, or 0. An hrtimer begins with its rb_node. */
static unsigned long base_of(const struct hrtimer *timer)
{
	unsigned long node = (unsigned long)timer, parent = peek_word(node) & ~3UL;
	struct hrtimer copy;

	if (!peek(&copy, timer) || !hrtimer_is_queued(&copy) || !is_clock_base((unsigned long)copy.base))
		return 0;
	if (parent ? has_word(parent + sizeof(long), 2 * sizeof(long), node) :
		     has_word((unsigned long)copy.base, size_of_clock_base(), node))
		return (unsigned long)copy.base;
	return 0;
}

static void stop_timer(void *timer)
{
	timer_delete_sync(timer);
}

static void stop_hrtimer(void *timer)
{
	hrtimer_cancel(timer);
}

static void stop_work(void *work)
{
	cancel_work_sync(work);
}

static void stop_delayed_work(void *work)
{
	cancel_delayed_work_sync(work);
}

static struct armed look(unsigned long at, struct sdepot_range within)
{
	struct delayed_work *delayed = AROUND(struct delayed_work, work.func, at, within);
	struct timer_list *timer = AROUND(struct timer_list, function, at, within);
	struct hrtimer *hrtimer = AROUND(struct hrtimer, function, at, within);
	struct work_struct *work = AROUND(struct work_struct, func, at, within);
	unsigned long holder;

	if (delayed && peek_word((unsigned long)&delayed->timer.function) == (unsigned long)delayed_work_timer_fn) {
		holder = bucket_of(&delayed->timer) ?: queue_of(work);
		return (struct armed){ "work", delayed, holder, stop_delayed_work };
	}
	holder = work ? queue_of(work) : 0;
	if (holder)
		return (struct armed){ "work", work, holder, stop_work };
	holder = timer ? bucket_of(timer) : 0;
	if (holder)
		return (struct armed){ "timer", timer, holder, stop_timer };
	return (struct armed){ "hrtimer", hrtimer, hrtimer ? base_of(hrtimer) : 0, stop_hrtimer };
}

/*
 * Find the queued timer, hrtimer or work item whose function pointer is at @callback_at. The
 * result's holder is 0 if there is none.
 */
struct armed armed_around(unsigned long callback_at, struct sdepot_range within)
{
	struct armed armed = {};
	int i;

	for (i = 0; i < TRIES && !armed.holder; i++)
		armed = look(callback_at, within);
	return armed;
}
