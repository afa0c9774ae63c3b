// SPDX-License-Identifier: GPL-2.0
/* Markers: the instants and intervals that a driver adds to a timeline. */
#include <linux/export.h>

#include "emit.h"
#include "labels.h"

struct marker {
	const struct traced *traced;
	sdepot_id_t stack;
};

static void note_stack(void *data, unsigned long *frames, unsigned int nr)
{
	struct marker *marker = data;

	marker->stack = labelled_stack(marker->traced, frames, nr);
}

noinline void __sdepot_marker(u64 start, const char *text, bool with_stack)
{
	const struct recording *rec;
	struct marker marker = {};

	rcu_read_lock_sched();
	rec = rcu_dereference_sched(trace_active);
	if (rec)
		marker.traced = traced_current(rec);
	if (marker.traced ? READ_ONCE(marker.traced->features) & SDEPOT_MARKERS :
			    rec && !in_task()) {
		if (with_stack)
			sdepot_with_stack(1, note_stack, &marker);
		emit(rec, &(struct sdepot_event){
			.type = SDEPOT_EVENT_MARKER, .tid = in_task() ? current->pid : 0,
			.stack = marker.stack, .a = start ? max(start, rec->start) : 0,
		}, text ?: "");
	}
	rcu_read_unlock_sched();
}
EXPORT_SYMBOL_GPL(__sdepot_marker);
