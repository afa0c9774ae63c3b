/* SPDX-License-Identifier: GPL-2.0 */
/* The tracer's parts. It sees the core only through the public headers. */
#ifndef _SDEPOT_INTERNAL_TRACE_H
#define _SDEPOT_INTERNAL_TRACE_H

#include <linux/mutex.h>
#include <linux/sched.h>
#include <sdepot/trace.h>
#include <sdepot/tracker.h>

/* A label stands in a stack as the id of its text, on a base that no code can have. */
#define LABEL_BASE	0x1000UL
#define LABEL_LIMIT	(LABEL_BASE + BIT(20))

struct label {
	sdepot_id_t text;
	u32 depth;	/* of the function that pushed it, counted from the outermost frame */
};

/* Found under rcu_read_lock_sched(), and not used for another task within a grace period. */
struct traced {
	/* Written under tasks_lock while nobody can find it; anyone may read. */
	pid_t tid;
	char name[48];
	/* Under tasks_lock. */
	unsigned long freed;	/* an RCU cookie */
	bool was_used;
	bool by_driver;		/* else it goes when the recording ends */
	/* Written under tasks_lock, and as 0 under @lock too; anyone may READ_ONCE(). */
	unsigned int features;

	/* Under @lock, which the scheduler's locks are outside of. Reset for each recording. */
	raw_spinlock_t lock;
	bool on_cpu;
	bool sampled_here;	/* it has not run since its last sample */
	sdepot_id_t parked;	/* its stack while off the CPU, with a use */
	u32 wakeups;		/* since its last sample, as is */
	u64 ran;
	u64 running_since;

	/*
	 * Written by the task itself with preemption off, and read on its CPU, by it or by
	 * an interrupt. Reset for each recording, before there is any such use.
	 */
	u32 epoch;
	u32 nr_labels;
	struct label labels[SDEPOT_MAX_LABELS];
};

struct cpu_state {
	u32 seq;		/* these two by this_cpu operations */
	unsigned long lost;
	unsigned long lost_told;	/* the rest is the reader's */
	const struct sdepot_event *head;
};

/* Constant while it is published, but for what the per-CPU state and the reader say. */
struct recording {
	struct trace_buffer *buffer;
	struct cpu_state __percpu *cpus;
	struct sdepot *texts;	/* of labels */
	u64 start;
	u64 period;
	unsigned int features;	/* for the tasks that no driver registered */
	bool adopts;		/* any task that allocates in the observed ledger, or annotates */
	struct sdepot_observer observer;
};

enum trace_counter { EVENTS, LOST, SAMPLES, REPEATED, TASKS_MISSED, LABELS_MISSED, NR_COUNTERS };

/* main.c */
extern struct sdepot *trace_depot;
extern struct mutex trace_lock;			/* for starting and stopping */
extern struct recording __rcu *trace_active;	/* changes under it */
DECLARE_PER_CPU(unsigned long, trace_counters[NR_COUNTERS]);
#define trace_count(counter) this_cpu_inc(trace_counters[counter])
struct recording *recording_start(void);
void recording_stop(struct recording *rec);
void recording_free(struct recording *rec);

/* tasks.c */
int tasks_init(void);
void tasks_exit(void);
struct traced *traced_find(const struct task_struct *task);
struct traced *traced_current(const struct recording *rec);
struct traced *traced_next(unsigned int *cursor);
int tasks_add_pid(pid_t pid, unsigned int features);
void tasks_reset(void);
void tasks_announce(const struct recording *rec);
void tasks_dismiss(void);

#define for_each_traced(traced, cursor) for ((cursor) = 0; ((traced) = traced_next(&(cursor)));)

/* sampler.c */
int sampler_start(u64 period);
void sampler_stop(void);
void sampler_park_sleeper(struct task_struct *task);

/* annotate.c */
sdepot_id_t labelled_stack(const struct traced *traced, const unsigned long *frames,
			   unsigned int nr);
void label_text(const struct recording *rec, unsigned long frame, char text[SDEPOT_MAX_NOTE + 1]);

/* emit.c */
void emit(const struct recording *rec, struct sdepot_event *event, const char *text);
void emit_change(const struct sdepot_change *change);

/* reader.c */
extern const struct file_operations events_fops;

#endif /* _SDEPOT_INTERNAL_TRACE_H */
