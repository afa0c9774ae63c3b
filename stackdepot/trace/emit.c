// SPDX-License-Identifier: GPL-2.0
/* Events into the kernel's ring buffer, from any context. */
#include <linux/ring_buffer.h>

#include "emit.h"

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
	lockdep_assert_once(!preemptible());
	/* Read the time before reserving space; the reader's merge relies on that order. */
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

/* The event takes over the caller's reference to its stack, and the reader drops it. */
void emit(const struct recording *rec, struct sdepot_event *event, const char *text)
{
	if (text)
		write_with_text(rec, event, text);
	else
		write_event(rec, event);
}

/* Count an event that could not be made, and leave a gap in the sequence for it. */
void emit_loss(const struct recording *rec)
{
	next_seq(rec);
	count_loss(rec);
}
