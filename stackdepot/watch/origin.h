/* SPDX-License-Identifier: GPL-2.0 */
/* For whom the current context works. These calls are made under rcu_read_lock_sched(). */
#ifndef _SDEPOT_WATCH_ORIGIN_H
#define _SDEPOT_WATCH_ORIGIN_H

#include "returns.h"
#include "watch.h"

/* Whether the driver may be on the stack, though no return hook shows it. */
static __always_inline bool may_be_inside_unhooked(const struct watch *watch)
{
	return READ_ONCE(watch->unwinds_all) ||
	       test_bit((unsigned int)current->pid % WATCH_TASK_BITS, watch->tasks_inside);
}

static inline bool may_be_inside(const struct watch *watch)
{
	return innermost_open_call() || may_be_inside_unhooked(watch);
}

/* The place of the driver's innermost frame, or 0. The first frame is always our own. */
static inline unsigned int depth_of_driver(const struct watch *watch, const unsigned long *frames,
					   unsigned int nr)
{
	unsigned int i;

	for (i = 1; i < min(nr, SDEPOT_MAX_FRAMES + 0U); i++)
		if (watch_owns(watch, frames[i]))
			return i;
	return 0;
}

bool in_command(const struct watch *watch);
bool is_for_device(const struct watch *watch);

/*
 * Whether the driver is serving some other device than the one under test. Of a built-in driver
 * we know only the probe and the remove, which no other device runs meanwhile.
 */
static inline bool is_bystander(const struct watch *watch)
{
	return watch->request.scope == SCOPE_DEVICE && READ_ONCE(watch->members->mod) &&
	       !is_for_device(watch);
}

#endif /* _SDEPOT_WATCH_ORIGIN_H */
