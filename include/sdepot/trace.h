/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a driver can add to a timeline; see Documentation/timeline.rst. Text is copied,
 * up to SDEPOT_MAX_NOTE bytes of it. While nothing records, a marker or a label is a no-op
 * and a test.
 */
#ifndef _SDEPOT_TRACE_H
#define _SDEPOT_TRACE_H

#include <linux/jump_label.h>
#include <linux/ktime.h>
#include <sdepot/events.h>

struct task_struct;

#define SDEPOT_MAX_NOTE		127
#define SDEPOT_MAX_LABELS	16

int sdepot_task_register(struct task_struct *task, const char *name, unsigned int features);
int sdepot_task_set_features(struct task_struct *task, unsigned int features);
void sdepot_task_unregister(struct task_struct *task);

/**
 * typedef sdepot_label_t - What sdepot_label_pop() needs. 0 if nothing was pushed.
 */
typedef u32 sdepot_label_t;

DECLARE_STATIC_KEY_FALSE(sdepot_recording);
void __sdepot_marker(u64 start, const char *text, bool with_stack);
sdepot_label_t __sdepot_label_push(const char *text);
void __sdepot_label_pop(sdepot_label_t label);

/**
 * sdepot_instant() - Mark this moment in the current task's timeline.
 * @text: What happened.
 * @with_stack: Whether to add the caller's stack.
 *
 * Context: Any. Interrupts have a timeline of their own.
 */
static __always_inline void sdepot_instant(const char *text, bool with_stack)
{
	if (static_branch_unlikely(&sdepot_recording)) {
		__sdepot_marker(0, text, with_stack);
		barrier();	/* a tail call would leave the caller off the stack */
	}
}

/**
 * sdepot_interval_begin() - Note the start of an interval.
 *
 * Context: Any.
 * Return: A value for sdepot_interval_end(). It need not be passed there.
 */
static __always_inline u64 sdepot_interval_begin(void)
{
	return static_branch_unlikely(&sdepot_recording) ? ktime_get_mono_fast_ns() : 0;
}

/**
 * sdepot_interval_end() - Mark an interval that ends now.
 * @start: From sdepot_interval_begin().
 * @text: As for sdepot_instant().
 * @with_stack: As for sdepot_instant().
 *
 * Context: Any.
 */
static __always_inline void sdepot_interval_end(u64 start, const char *text, bool with_stack)
{
	if (unlikely(start)) {
		__sdepot_marker(start, text, with_stack);
		barrier();
	}
}

/**
 * sdepot_label_push() - Show @text in this task's stacks, as a frame that the caller called.
 * @text: What the task is doing.
 *
 * A label that was pushed before a recording began is not in it. A task has at most
 * %SDEPOT_MAX_LABELS at once.
 *
 * Context: Any. In an interrupt it does nothing.
 * Return: A value for sdepot_label_pop().
 */
static __always_inline sdepot_label_t sdepot_label_push(const char *text)
{
	return static_branch_unlikely(&sdepot_recording) ? __sdepot_label_push(text) : 0;
}

/**
 * sdepot_label_pop() - End a label, and any that were pushed after it.
 * @label: From sdepot_label_push() in the same task.
 *
 * Context: Any.
 */
static __always_inline void sdepot_label_pop(sdepot_label_t label)
{
	if (unlikely(label))
		__sdepot_label_pop(label);
}

static __always_inline void __sdepot_label_cleanup(const sdepot_label_t *label)
{
	sdepot_label_pop(*label);
}

/**
 * sdepot_label_scope() - Push a label until the end of the enclosing block.
 * @text: As for sdepot_label_push().
 */
#define sdepot_label_scope(text)							\
	const sdepot_label_t __UNIQUE_ID(label) __maybe_unused				\
		__attribute__((__cleanup__(__sdepot_label_cleanup))) = sdepot_label_push(text)

#endif /* _SDEPOT_TRACE_H */
