// SPDX-License-Identifier: GPL-2.0
/*
 * Samples. A timer on each CPU samples the task that it interrupts. When a task leaves the
 * CPU its stack is saved ("parked"), and one more timer repeats that stack until the task
 * runs again.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <asm/irq_regs.h>
#include <linux/cpuhotplug.h>
#include <linux/mm.h>
#include <linux/stacktrace.h>
#include <trace/events/sched.h>

#include "../compat.h"
#include "../tracepoints.h"
#include "emit.h"
#include "labels.h"
#include "sampler.h"

#define TIMED	(SDEPOT_SAMPLING | SDEPOT_CPU_USE)

static DEFINE_PER_CPU(struct hrtimer, running_timer);
/* Under trace_lock. */
static struct hrtimer parked_timer;
static int hotplug_state;
static u64 period;

/*
 * Lock @traced, which may be NULL, if it is being sampled or timed. Return whether it was
 * locked.
 */
static __always_inline bool lock_timed(struct traced *traced)
{
	lockdep_assert_once(irqs_disabled());
	if (!traced || !rcu_access_pointer(trace_active))
		return false;
	raw_spin_lock(&traced->lock);
	if (READ_ONCE(traced->features) & TIMED)
		return true;
	raw_spin_unlock(&traced->lock);
	return false;
}

static void charge(struct traced *traced, bool on_cpu)
{
	u64 now = ktime_get_mono_fast_ns();

	lockdep_assert_held(&traced->lock);
	if (traced->on_cpu && now > traced->running_since)
		traced->ran += now - traced->running_since;
	traced->running_since = now;
	traced->on_cpu = on_cpu;
	traced->sampled_here = false;
}

static void park(void *data, unsigned long *frames, unsigned int nr)
{
	struct traced *traced = data;

	lockdep_assert_held(&traced->lock);
	sdepot_put(trace_depot, traced->parked);
	traced->parked = labelled_stack(traced, frames, nr);
}

static void on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int prev_state)
{
	struct traced *traced = traced_find(prev);

	if (lock_timed(traced)) {
		charge(traced, false);
		if (READ_ONCE(traced->features) & SDEPOT_SAMPLING)
			sdepot_with_stack(1, park, traced);
		raw_spin_unlock(&traced->lock);
	}
	traced = traced_find(next);
	if (lock_timed(traced)) {
		charge(traced, true);
		raw_spin_unlock(&traced->lock);
	}
}

static void on_sched_wakeup(void *data, struct task_struct *task)
{
	struct traced *traced = traced_find(task);

	if (lock_timed(traced)) {
		traced->wakeups++;
		raw_spin_unlock(&traced->lock);
	}
}

static struct tracepoint_hook hooks[] = { TRACEPOINT(sched_switch), TRACEPOINT(sched_wakeup) };

/* Park the stack of a task that went to sleep before it was traced, if the kernel can give it. */
void sampler_park_sleeper(struct task_struct *task)
{
	unsigned long frames[48];
	struct traced *traced;
	unsigned int nr = 0;

	if (task != current && rcu_access_pointer(trace_active))
		nr = sdepot_stack_of_task(task, frames, ARRAY_SIZE(frames));
	local_irq_disable();
	/* If the task has run since, these frames are stale, but then sched_switch has seen it. */
	traced = nr ? traced_find(task) : NULL;
	if (lock_timed(traced)) {
		if (!traced->parked && !traced->on_cpu && !task_is_running(task) &&
		    READ_ONCE(traced->features) & SDEPOT_SAMPLING)
			traced->parked = sdepot_get(trace_depot, frames, nr, GFP_NOWAIT);
		raw_spin_unlock(&traced->lock);
	}
	local_irq_enable();
}

/* The sample takes over the caller's reference to @stack. */
static void sample(struct traced *traced, enum sdepot_sample_state state, sdepot_id_t stack)
{
	const struct recording *rec = rcu_dereference_sched(trace_active);
	struct sdepot_event event = {
		.type = SDEPOT_EVENT_SAMPLE, .tid = traced->tid, .stack = stack, .c = state,
	};

	lockdep_assert_held(&traced->lock);
	if (!rec) {
		sdepot_put(trace_depot, stack);
		return;
	}
	if (READ_ONCE(traced->features) & SDEPOT_CPU_USE) {
		event.a = traced->ran;
		event.b = traced->wakeups;
	}
	traced->ran = 0;
	traced->wakeups = 0;
	trace_count(SAMPLES);
	emit(rec, &event, NULL);
}

static void sample_frames(void *traced, unsigned long *frames, unsigned int nr)
{
	bool in_user = get_irq_regs() && user_mode(get_irq_regs());

	sample(traced, in_user ? SDEPOT_IN_USER : SDEPOT_IN_KERNEL,
	       labelled_stack(traced, frames, nr));
}

static enum hrtimer_restart sample_running(struct hrtimer *timer)
{
	struct traced *traced = traced_find(current);

	if (lock_timed(traced)) {
		charge(traced, true);
		if (READ_ONCE(traced->features) & SDEPOT_SAMPLING)
			sdepot_with_interrupted_stack(get_irq_regs(), sample_frames, traced);
		else
			sample_frames(traced, NULL, 0);
		raw_spin_unlock(&traced->lock);
	}
	hrtimer_forward_now(timer, period);
	return HRTIMER_RESTART;
}

static enum hrtimer_restart sample_parked(struct hrtimer *timer)
{
	struct traced *traced;
	unsigned int cursor;

	for_each_traced(traced, cursor) {
		if (!lock_timed(traced))
			continue;
		if (!traced->on_cpu) {
			if (traced->sampled_here)
				trace_count(REPEATED);
			traced->sampled_here = true;
			sample(traced, SDEPOT_OFF_CPU,
			       sdepot_hold(trace_depot, traced->parked) ? 0 : traced->parked);
		}
		raw_spin_unlock(&traced->lock);
	}
	hrtimer_forward_now(timer, period);
	return HRTIMER_RESTART;
}

static int start_on_cpu(unsigned int cpu)
{
	struct hrtimer *timer = per_cpu_ptr(&running_timer, cpu);

	hrtimer_setup(timer, sample_running, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(timer, period, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int stop_on_cpu(unsigned int cpu)
{
	hrtimer_cancel(per_cpu_ptr(&running_timer, cpu));
	return 0;
}

int sampler_start(u64 nanoseconds)
{
	int err = attach_tracepoints(hooks, ARRAY_SIZE(hooks));

	lockdep_assert_held(&trace_lock);
	period = nanoseconds;
	hotplug_state = err ?: cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, start_on_cpu,
						 stop_on_cpu);
	if (hotplug_state < 0) {
		detach_tracepoints(hooks, ARRAY_SIZE(hooks));
		return hotplug_state;
	}
	hrtimer_setup(&parked_timer, sample_parked, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&parked_timer, period, HRTIMER_MODE_REL_HARD);
	return 0;
}

void sampler_stop(void)
{
	lockdep_assert_held(&trace_lock);
	hrtimer_cancel(&parked_timer);
	cpuhp_remove_state(hotplug_state);
	detach_tracepoints(hooks, ARRAY_SIZE(hooks));
}
