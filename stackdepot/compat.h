/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between kernels for the depot and the tracer, each in its newest form.
 * features.list has the tests behind SDEPOT_HAS_*.
 */
#ifndef _SDEPOT_COMPAT_H
#define _SDEPOT_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "features.h"

/* Return a registered shrinker with the callbacks of @ops, or NULL. */
static inline struct shrinker *sdepot_shrinker_register(const struct shrinker *ops)
{
#ifdef SDEPOT_HAS_SHRINKER_ALLOC
	struct shrinker *shrinker = shrinker_alloc(0, KBUILD_MODNAME);

	if (shrinker) {
		shrinker->count_objects = ops->count_objects;
		shrinker->scan_objects = ops->scan_objects;
		shrinker->seeks = ops->seeks;
		shrinker_register(shrinker);
	}
#else
	struct shrinker *shrinker = kmemdup(ops, sizeof(*ops), GFP_KERNEL);

	if (shrinker && register_shrinker(shrinker, KBUILD_MODNAME)) {
		kfree(shrinker);
		return NULL;
	}
#endif
	return shrinker;
}

#ifndef SDEPOT_HAS_SHRINKER_ALLOC
static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

/* Whether the graph tracer has replaced a return address on the current stack. */
static inline bool sdepot_graph_traced(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	/* Another CPU may be setting up ret_stack for this task. It is empty until then. */
	return data_race(current->ret_stack && current->curr_ret_depth >= 0);
#else
	return false;
#endif
}

#ifndef SDEPOT_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *), clockid_t clock,
				 enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#ifdef SDEPOT_HAS_EXIT_GROUP_DEAD
#define SDEPOT_PROCESS_EXIT_ARGS	struct task_struct *task, bool group_dead
#else
#define SDEPOT_PROCESS_EXIT_ARGS	struct task_struct *task
#endif

/* The stack of another task, or 0 frames if the kernel does not export its unwinder for that. */
static inline unsigned int sdepot_stack_of_task(struct task_struct *task, unsigned long *frames,
						unsigned int max)
{
#ifdef SDEPOT_HAS_STACK_TRACE_SAVE_TSK
	return stack_trace_save_tsk(task, frames, max, 0);
#else
	return 0;
#endif
}

#endif /* _SDEPOT_COMPAT_H */
