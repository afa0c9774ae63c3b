// SPDX-License-Identifier: GPL-2.0
/*
 * A module's exit can end in a tail call too, but it is notrace, and mostly too near the end of
 * the text for a breakpoint. So its task is found instead: delete_module() looks the name up
 * and marks the module as going without letting go of module_mutex.
 */
#include "../compat.h"
#include "watch.h"

void exit_note_lookup(const char *name, size_t len)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		const struct module *mod = READ_ONCE(watch->mod);

		if (mod && READ_ONCE(mod->state) == MODULE_STATE_LIVE &&
		    strlen(mod->name) == len && !memcmp(mod->name, name, len))
			WRITE_ONCE(watch->remover, current);
	}
	rcu_read_unlock_sched_notrace();
}

/* Where in @frames the exit of @watch's module has jumped away, or 0. */
static noinline unsigned int place_of_exit(const struct watch *watch, const unsigned long *frames,
					   unsigned int nr)
{
	bool in_notifier = false;
	char name[32];
	unsigned int i;

	for (i = 0; i < nr && !watch_owns(watch, frames[i]); i++) {
		snprintf(name, sizeof(name), "%pB", (void *)frames[i]);
		if (strstr(name, "sys_delete_module"))
			return in_notifier ? 0 : i;
		/* The exit has returned, and the news has yet to reach us. */
		in_notifier = strstr(name, "notifier_call_chain");
	}
	return 0;
}

/* If the current task's stack has lost an exit, set @ip to a frame for it and say where. */
unsigned int exit_find_lost(const unsigned long *frames, unsigned int nr, unsigned long *ip)
{
	const struct watch *watch;

	for_each_active_watch(watch) {
		const struct module *mod = READ_ONCE(watch->mod);

		if (mod && READ_ONCE(watch->remover) == current && in_task() &&
		    READ_ONCE(mod->state) == MODULE_STATE_GOING && sdepot_module_exit(mod)) {
			*ip = sdepot_module_exit(mod) + 1;
			return place_of_exit(watch, frames, nr);
		}
	}
	return 0;
}
