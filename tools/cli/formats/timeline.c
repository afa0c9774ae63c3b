// SPDX-License-Identifier: GPL-2.0
/* The decoder for <sdepot/events.h>. Its memory grows with code and tasks, but not with events. */
#include <string.h>

#include "common/text.h"
#include "formats/timeline.h"
#include "system/symbols.h"

#define CLASS_NESTED	3
#define MAX_FRAMES	256

const char *class_name(const struct stack *stack)
{
	static const char * const names[] = { "direct", "indirect", "cached" };

	return stack && stack->class < G_N_ELEMENTS(names) ? names[stack->class] : "unknown";
}

struct timeline *timeline_new(const struct format *format, struct output *out)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->format = format;
	timeline->out = out;
	timeline->frames = g_ptr_array_new();
	timeline->threads = g_hash_table_new(NULL, NULL);
	timeline->hidden = g_hash_table_new(NULL, NULL);
	return timeline;
}

static struct thread *new_thread(struct timeline *timeline, uint32_t tid, const char *name)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->number = timeline->nr_threads++;
	thread->tid = tid;
	thread->name = name ? printable(name) :
		       tid  ? g_strdup_printf("task %u", tid) :
			      g_strdup("interrupts");
	thread->start = timeline->time;
	g_hash_table_insert(timeline->threads, GUINT_TO_POINTER(tid), thread);
	return thread;
}

static struct thread *thread_of(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = g_hash_table_lookup(timeline->threads, GUINT_TO_POINTER(tid));

	/* An exiting task still frees memory after its TASK_END event. */
	if (thread && thread->end)
		thread->end = timeline->time;
	return thread ?: new_thread(timeline, tid, NULL);
}

static void add_frame(struct timeline *timeline, struct frame *frame)
{
	for_each_source_line(source, frame)
		g_ptr_array_add(timeline->frames,
				source->is_inlined ? frame_for_inlined(source->function, frame) : frame);
}

static void define_stack(struct timeline *timeline, const struct sdepot_event *raw)
{
	struct stack **slot = &timeline->stacks[raw->stack % SDEPOT_STREAM_STACKS];
	unsigned int nr = timeline->frames->len;
	struct stack *stack = g_realloc(*slot, sizeof(*stack) + nr * sizeof(*stack->frames));

	*stack = (struct stack){ ++timeline->nr_stacks, raw->a, raw->stack, .nr_frames = nr };
	for (unsigned int i = 0; i < nr; i++)
		stack->frames[i] = timeline->frames->pdata[i];
	g_ptr_array_set_size(timeline->frames, 0);
	timeline->nr_frames = 0;
	*slot = stack;
}

static bool is_hidden(struct timeline *timeline, const struct event *event)
{
	void *site = GUINT_TO_POINTER(event->raw->c);

	if (event->raw->type != SDEPOT_EVENT_ALLOC)
		return event->raw->type > SDEPOT_EVENT_ALLOC &&
		       g_hash_table_contains(timeline->hidden, site);
	if (site && event->stack && event->stack->class == CLASS_NESTED) {
		g_hash_table_add(timeline->hidden, site);
		return true;
	}
	g_hash_table_remove(timeline->hidden, site);
	return false;
}

static bool pass_on(struct timeline *timeline, const struct sdepot_event *raw, const char *text)
{
	struct stack *stack = raw->stack ? timeline->stacks[raw->stack % SDEPOT_STREAM_STACKS] :
					   NULL;
	g_autofree char *safe = *text ? printable(text) : NULL;
	struct event event = { raw, timeline->time, NULL, stack && stack->nr_frames ? stack : NULL,
			       safe ?: "" };

	if (raw->stack && (!stack || stack->id != raw->stack))
		return false;
	if (!is_hidden(timeline, &event)) {
		event.thread = thread_of(timeline, raw->tid);
		timeline->format->event(&event);
		timeline->events += raw->type != SDEPOT_EVENT_LOST;
	}
	return true;
}

static bool decode(struct timeline *timeline, const struct sdepot_event *raw)
{
	const char *text = raw->words ? raw->text : "";
	bool started = timeline->time;

	if ((raw->words && raw->text[raw->words * 4 - 1]) ||
	    started == (raw->type == SDEPOT_EVENT_START))
		return false;
	/* An interrupt can put an event in its buffer just ahead of an earlier one. */
	timeline->time = MAX(timeline->time, raw->time);
	switch (raw->type) {
	case SDEPOT_EVENT_START:
		if (raw->a != SDEPOT_EVENTS_VERSION || !raw->time)
			return false;
		timeline->format->begin(timeline->out, raw->time, raw->b);
		return true;
	case SDEPOT_EVENT_FRAME:
		add_frame(timeline, raw->a ? frame_for_label(text) : frame_from(text));
		return ++timeline->nr_frames <= MAX_FRAMES;
	case SDEPOT_EVENT_STACK:
		define_stack(timeline, raw);
		return true;
	case SDEPOT_EVENT_TASK:
		new_thread(timeline, raw->tid, text);
		return true;
	case SDEPOT_EVENT_TASK_END:
		thread_of(timeline, raw->tid)->end = timeline->time;
		return true;
	case SDEPOT_EVENT_LOST:
		timeline->lost += raw->a;
		return pass_on(timeline, raw, text);
	default:
		return raw->type <= SDEPOT_EVENT_FREE && pass_on(timeline, raw, text);
	}
}

/*
 * Decode the whole events in @bytes, which must be aligned for a struct sdepot_event. Return how
 * many bytes they took, or -1 if one is malformed.
 */
ssize_t timeline_feed(struct timeline *timeline, const void *bytes, size_t len)
{
	size_t at = 0;

	while (len - at >= sizeof(struct sdepot_event)) {
		const struct sdepot_event *raw = bytes + at;
		size_t size = sizeof(*raw) + raw->words * 4;

		if (size > len - at)
			break;
		if (!decode(timeline, raw))
			return -1;
		at += size;
	}
	return at;
}
