/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of the tracer shares. The tracer sees the core only through <sdepot/>. */
#ifndef _SDEPOT_TRACE_STATE_H
#define _SDEPOT_TRACE_STATE_H

#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <sdepot/trace.h>
#include <sdepot/tracker.h>

struct cpu_state {
	u32 seq;		/* this and @lost change by this_cpu operations */
	unsigned long lost;
	unsigned long lost_told;	/* this and @head belong to the reader */
	const struct sdepot_event *head;
};

/* Constant while it is published in trace_active, except for what @cpus points to. */
struct recording {
	struct trace_buffer *buffer;
	struct cpu_state __percpu *cpus;
	struct sdepot *texts;	/* of labels */
	u64 start;
	u64 period;
	unsigned int features;	/* for the tasks that no driver registered */
	bool adopts;		/* add each task that allocates in the ledger, or annotates */
	struct sdepot_observer observer;
};

enum trace_counter { EVENTS, LOST, SAMPLES, REPEATED, TASKS_MISSED, LABELS_MISSED, NR_COUNTERS };

extern struct sdepot *trace_depot;		/* holds the stacks of all events */
extern struct mutex trace_lock;			/* serializes starting and stopping */
extern struct recording __rcu *trace_active;	/* changes under trace_lock */
DECLARE_PER_CPU(unsigned long, trace_counters[NR_COUNTERS]);

#define trace_count(counter) this_cpu_inc(trace_counters[counter])

void trace_show_stats(struct seq_file *seq);

#endif /* _SDEPOT_TRACE_STATE_H */
