// SPDX-License-Identifier: GPL-2.0
#include "frames.h"
#include "tail_calls.h"

static bool any_watch_owns(unsigned long ip)
{
	const struct watch *watch;

	for_each_active_watch(watch)
		if (watch_owns(watch, ip))
			return true;
	return false;
}

/*
 * Return how many frames of our hooks to drop. One stays, as room for the tag. After a return
 * hook, the function that has returned takes the place of the trampoline.
 */
static unsigned int drop_hooks(unsigned long *frames, unsigned int nr, const struct open_call *call)
{
	const struct sdepot_range ours = module_region(THIS_MODULE, 0);
	unsigned int i;

	for (i = 2; call && i < nr; i++) {
		if (frames[i] == call->returns_to || any_watch_owns(frames[i])) {
			frames[i - 1] = call->function;
			return i - 2;
		}
	}
	for (i = 1; i < nr && range_has(ours, frames[i]); i++)
		;
	return i - 1;
}

/* Advance *@frames past our hooks, put tail calls back, and return the new depth. */
unsigned int stack_without_hooks(unsigned long **frames, unsigned int nr, const struct open_call *call)
{
	unsigned int dropped;

	nr = tail_calls_restore(*frames, nr);
	dropped = drop_hooks(*frames, nr, call);
	*frames += dropped;
	return nr - dropped;
}
