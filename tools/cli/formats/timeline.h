/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's event stream, decoded and passed to the writer of a file format. */
#ifndef FORMATS_TIMELINE_H
#define FORMATS_TIMELINE_H

#include <linux/types.h>
#include <sys/types.h>

#define __packed	__attribute__((__packed__))
#define __aligned(n)	__attribute__((__aligned__(n)))
#include <sdepot/events.h>

#include "common/frames.h"
#include "formats/output.h"

struct stack {
	uint64_t serial;	/* counts from 1; unlike @id, it is never reused */
	unsigned int class;
	uint32_t id;
	uint32_t epoch, index;	/* private to the writer, and 0 at first */
	unsigned int nr_frames;
	struct frame *frames[];
};

/* A task, or all interrupts. A task that is renamed gets a new thread. None is ever freed. */
struct thread {
	unsigned int number;	/* from 0 */
	uint32_t tid;
	char *name;
	uint64_t start, end;	/* @end is 0 while it runs */
	void *data;		/* private to the writer */
};

/* An event and its stack are valid only during the call to the writer. @time never decreases. */
struct event {
	const struct sdepot_event *raw;
	uint64_t time;
	struct thread *thread;
	struct stack *stack;
	const char *text;
};

/* A writer gets samples, markers, losses, and changes to the allocations that a report shows. */
struct format {
	void (*begin)(struct output *out, uint64_t time, uint64_t period);
	void (*event)(const struct event *event);
	void (*end)(uint64_t time);
};

struct timeline {
	const struct format *format;
	struct output *out;
	uint64_t events, lost, time;

	struct stack *stacks[SDEPOT_STREAM_STACKS];
	GPtrArray *frames;	/* of the stack that is being defined */
	unsigned int nr_frames;	/* of those, without the inlined ones */
	GHashTable *threads;	/* by tid */
	GHashTable *hidden;	/* the sites of allocations nested in other allocations */
	uint64_t nr_stacks;
	unsigned int nr_threads;
};

struct timeline *timeline_new(const struct format *format, struct output *out);
ssize_t timeline_feed(struct timeline *timeline, const void *bytes, size_t len);
const char *class_name(const struct stack *stack);

#endif /* FORMATS_TIMELINE_H */
