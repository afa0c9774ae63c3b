// SPDX-License-Identifier: GPL-2.0
/* Events into the kernel's ring buffer, from any context. */
#include <linux/ring_buffer.h>

#include "trace.h"

static u32 next_seq(const struct recording *rec)
{
	trace_count(EVENTS);
	return this_cpu_inc_return(rec->cpus->seq);
}

static void count_loss(const struct recording *rec)
{
	this_cpu_inc(rec->cpus->lost);
	trace_count(LOST);
}

static void write_event(const struct recording *rec, struct sdepot_event *event)
{
	/* The time is read before the room is taken, which the reader's merge relies on. */
	event->time = ktime_get_mono_fast_ns();
	event->cpu = smp_processor_id();
	event->seq = next_seq(rec);
	if (likely(!ring_buffer_write(rec->buffer, sizeof(*event) + event->words * 4, event)))
		return;
	count_loss(rec);
	sdepot_put(trace_depot, event->stack);
}

static noinline void write_with_text(const struct recording *rec, const struct sdepot_event *head,
				     const char *text)
{
	u32 room[(sizeof(*head) + SDEPOT_MAX_NOTE + 1) / 4] = {};
	struct sdepot_event *event = memcpy(room, head, sizeof(*head));

	strscpy(event->text, text, SDEPOT_MAX_NOTE + 1);
	event->words = strlen(event->text) / 4 + 1;
	write_event(rec, event);
}

/* Takes over a use of the event's stack, which the reader drops. Under rcu_read_lock_sched(). */
void emit(const struct recording *rec, struct sdepot_event *event, const char *text)
{
	if (text)
		write_with_text(rec, event, text);
	else
		write_event(rec, event);
}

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

	/* The end of what began before the recording would match nothing in it. */
	if (!rec || change->recorded < rec->start)
		return;
	/* Its free will go unnoticed, so it would seem to be retained. */
	if (unlikely(change->lost)) {
		next_seq(rec);
		count_loss(rec);
		return;
	}
	if (change->frames) {
		event.type = SDEPOT_EVENT_ALLOC;
		event.stack = labelled_stack(traced_current(rec), change->frames, change->nr);
	}
	write_event(rec, &event);
}
