/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's event stream, decoded, and the formats that it can be written in. */
#ifndef TIMELINE_H
#define TIMELINE_H

#include <linux/types.h>

#define __packed	__attribute__((__packed__))
#define __aligned(n)	__attribute__((__aligned__(n)))
#include <sdepot/events.h>

#include "frames.h"
#include "output.h"

struct stack {
	uint64_t serial;	/* from 1, and never used again */
	unsigned int class;
	uint32_t id;
	uint32_t mark, place;	/* the format's own, and 0 at first */
	unsigned int nr_frames;
	struct frame *frames[];
};

/* One for each name that a task has, and one for interrupts. It lasts until the end. */
struct thread {
	unsigned int number;	/* from 0 */
	uint32_t tid;
	char *name;
	uint64_t start, end;	/* @end is 0 while it runs */
	void *data;		/* the format's own */
};

/* Its time never goes back. It lasts, like its stack, only for the call. */
struct event {
	const struct sdepot_event *raw;
	uint64_t time;
	struct thread *thread;
	struct stack *stack;
	const char *text;
};

/* They get samples, markers, losses, and the changes to allocations that a report would show. */
struct format {
	void (*begin)(struct output *out, uint64_t time, uint64_t period);
	void (*event)(const struct event *event);
	void (*end)(uint64_t time);
};

extern const struct format gecko, nettrace;

struct timeline {
	const struct format *format;
	struct output *out;
	uint64_t events, lost, time;

	struct stack *stacks[SDEPOT_STREAM_STACKS];
	GPtrArray *frames;	/* of the stack to come */
	GHashTable *threads;	/* by tid */
	GHashTable *hidden;	/* the sites of allocations that are parts of others */
	uint64_t nr_stacks;
	unsigned int nr_threads;
};

struct timeline *timeline_new(const struct format *format, struct output *out);
ssize_t timeline_feed(struct timeline *timeline, const void *bytes, size_t len);
const char *class_name(const struct stack *stack);

#endif /* TIMELINE_H */
