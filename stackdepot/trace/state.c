// SPDX-License-Identifier: GPL-2.0
/* The tracer's globals and its counters. */
#include <linux/seq_file.h>

#include "state.h"

struct sdepot *trace_depot;
DEFINE_MUTEX(trace_lock);
struct recording __rcu *trace_active;
DEFINE_PER_CPU(unsigned long, trace_counters[NR_COUNTERS]);

void trace_show_stats(struct seq_file *seq)
{
	static const char * const keys[NR_COUNTERS] = {
		[EVENTS] = "events", [LOST] = "lost_events", [SAMPLES] = "samples",
		[REPEATED] = "repeated_samples", [TASKS_MISSED] = "tasks_missed",
		[LABELS_MISSED] = "labels_missed",
	};
	unsigned int i, cpu;

	seq_printf(seq, "recording: %d\n", !!rcu_access_pointer(trace_active));
	for (i = 0; i < NR_COUNTERS; i++) {
		unsigned long sum = 0;

		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu(trace_counters[i], cpu));
		seq_printf(seq, "%s: %lu\n", keys[i], sum);
	}
}
