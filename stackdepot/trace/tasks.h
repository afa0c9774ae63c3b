/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_TASKS_H
#define _SDEPOT_TRACE_TASKS_H

#include <linux/sched.h>

#include "state.h"

struct label {
	sdepot_id_t text;
	u32 depth;	/* of the function that pushed it, counted from the outermost frame */
};

/* A registered task. Found under rcu_read_lock_sched(), and reused only after a grace period. */
struct traced {
	/* Written under tasks_lock while nobody can find it; anyone may read. */
	pid_t tid;
	char name[48];
	/* Under tasks_lock. */
	unsigned long freed;	/* an RCU cookie */
	bool was_used;
	bool by_driver;		/* otherwise it is removed when the recording ends */
	/* Written under tasks_lock, and read with READ_ONCE(). Cleared before the final reset(). */
	unsigned int features;

	/* Under @lock, which nests inside the scheduler's locks. Reset for each recording. */
	raw_spinlock_t lock;
	bool on_cpu;
	bool sampled_here;	/* it has not run since its last sample */
	sdepot_id_t parked;	/* its stack while off the CPU; holds a reference */
	u32 wakeups;		/* since its last sample */
	u64 ran;		/* nanoseconds of CPU since its last sample */
	u64 running_since;

	/*
	 * Written by the task itself with preemption off, and read only on its CPU, by the
	 * task or an interrupt. Reset before each recording is published.
	 */
	u32 epoch;
	u32 nr_labels;
	struct label labels[SDEPOT_MAX_LABELS];
};

int tasks_init(void (*on_joined)(struct task_struct *task));
void tasks_exit(void);
struct traced *traced_find(const struct task_struct *task);
struct traced *traced_current(const struct recording *rec);
struct traced *traced_next(unsigned int *cursor);
int tasks_add_pid(pid_t pid, unsigned int features);
void tasks_reset(void);
void tasks_announce(const struct recording *rec);
void tasks_dismiss(void);

#define for_each_traced(traced, cursor) for ((cursor) = 0; ((traced) = traced_next(&(cursor)));)

#endif /* _SDEPOT_TRACE_TASKS_H */
