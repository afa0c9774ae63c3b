// SPDX-License-Identifier: GPL-2.0
/* Events for the changes to an observed ledger. */
#include "allocations.h"
#include "emit.h"
#include "labels.h"

void emit_change(const struct sdepot_change *change)
{
	const struct recording *rec = rcu_dereference_sched(trace_active);
	struct sdepot_event event = {
		.type = change->stays ? SDEPOT_EVENT_RESIZE : SDEPOT_EVENT_FREE,
		.tid = in_task() ? current->pid : 0,
		.a = change->key,
		.b = change->bytes,
		.c = change->site,
	};

	/* Skip entries from before the recording: it has no allocation to match them with. */
	if (!rec || change->recorded < rec->start)
		return;
	/* The ledger will not see this allocation freed, so it would look like a leak. */
	if (unlikely(change->lost)) {
		emit_loss(rec);
		return;
	}
	if (change->frames) {
		event.type = SDEPOT_EVENT_ALLOC;
		event.stack = labelled_stack(traced_current(rec), change->frames, change->nr);
	}
	emit(rec, &event, NULL);
}
