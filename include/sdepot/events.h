/* SPDX-License-Identifier: GPL-2.0 */
/* What a read of sdepot/trace/events gives. User space includes this too. */
#ifndef _SDEPOT_EVENTS_H
#define _SDEPOT_EVENTS_H

#include <linux/types.h>

#define SDEPOT_EVENTS_VERSION	1

/* Defining a stack replaces any earlier one whose id is the same modulo this. */
#define SDEPOT_STREAM_STACKS	65536

/* A task's features. */
#define SDEPOT_SAMPLING		0x1
#define SDEPOT_MARKERS		0x2
#define SDEPOT_CPU_USE		0x4
#define SDEPOT_LABELS		0x8
#define SDEPOT_ALL_FEATURES	0xf

/**
 * enum sdepot_event_type - What happened, and so what an event's other fields hold.
 * @SDEPOT_EVENT_START: First of all. a: the version. b: nanoseconds between samples.
 * @SDEPOT_EVENT_FRAME: One frame of the next stack, innermost first. text: as in
 *	debugfs, or if a is 1, a label.
 * @SDEPOT_EVENT_STACK: The frames since the last one are this stack. For an
 *	allocation's, a: its &enum sdepot_class.
 * @SDEPOT_EVENT_LOST: a: more events of this cpu that its buffer or the ledger had no room for.
 * @SDEPOT_EVENT_TASK: text: the name of this tid.
 * @SDEPOT_EVENT_TASK_END: It has exited, or is no longer registered.
 * @SDEPOT_EVENT_SAMPLE: a: nanoseconds of CPU since its last, and b: wake-ups.
 *	c: an &enum sdepot_sample_state.
 * @SDEPOT_EVENT_MARKER: text, and a: when an interval began, or 0 for an instant.
 * @SDEPOT_EVENT_ALLOC: a: a handle that no other live allocation has. b: bytes.
 *	c: the id of its stack in the ledger's depot.
 * @SDEPOT_EVENT_RESIZE: As its allocation, with no stack. b: the change, signed.
 * @SDEPOT_EVENT_FREE: As its allocation, with no stack.
 */
enum sdepot_event_type {
	SDEPOT_EVENT_START,
	SDEPOT_EVENT_FRAME,
	SDEPOT_EVENT_STACK,
	SDEPOT_EVENT_LOST,
	SDEPOT_EVENT_TASK,
	SDEPOT_EVENT_TASK_END,
	SDEPOT_EVENT_SAMPLE,
	SDEPOT_EVENT_MARKER,
	SDEPOT_EVENT_ALLOC,
	SDEPOT_EVENT_RESIZE,
	SDEPOT_EVENT_FREE,
};

/**
 * enum sdepot_sample_state - Where a sample found its task.
 * @SDEPOT_IN_KERNEL: Running.
 * @SDEPOT_IN_USER: Running in user space, and so with no stack.
 * @SDEPOT_OFF_CPU: Asleep, or waiting for a CPU.
 */
enum sdepot_sample_state {
	SDEPOT_IN_KERNEL,
	SDEPOT_IN_USER,
	SDEPOT_OFF_CPU,
};

/**
 * struct sdepot_event - One event, in the machine's byte order.
 * @time: CLOCK_MONOTONIC, in nanoseconds.
 * @a: By @type.
 * @b: By @type.
 * @c: By @type.
 * @seq: Counts from 1 on each CPU, lost events too. 0 in the first four types.
 * @tid: The task, or 0 in an interrupt.
 * @stack: An id in the depot ``trace`` that the stream has defined, or 0.
 * @cpu: Whose buffer it went through.
 * @type: An &enum sdepot_event_type.
 * @words: The length of @text, in fours of bytes.
 * @text: Ends in a NUL, if there is any.
 */
struct sdepot_event {
	__u64 time;
	__u64 a;
	__u64 b;
	__u32 c;
	__u32 seq;
	__u32 tid;
	__u32 stack;
	__u16 cpu;
	__u8 type;
	__u8 words;
	char text[];
} __packed __aligned(4);

#endif /* _SDEPOT_EVENTS_H */
