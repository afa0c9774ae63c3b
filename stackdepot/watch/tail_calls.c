// SPDX-License-Identifier: GPL-2.0
/*
 * A callback that ends in "return single_open(...)" jumps there, and is then on no stack.
 * Its return hook is still on the task's list, and says where to put its frame back.
 */
#include <asm/unwind.h>

#include "returns.h"
#include "tail_calls.h"
#include "watch.h"

/* How many frames from @innermost the return address at @slot is, or more than any stack has. */
static noinline unsigned int distance(unsigned long innermost, unsigned long slot)
{
	struct unwind_state state;
	unsigned int n = 0;

	for (unwind_start(&state, current, NULL, NULL);
	     !unwind_done(&state) && n <= SDEPOT_STACK_ROOM; unwind_next_frame(&state)) {
		if (state.sp == slot + sizeof(long))
			return n;
		n += n || state.ip == innermost;
	}
	return SDEPOT_STACK_ROOM;
}

/* Where @ip is in @frames, or 0 unless it is there exactly once. */
static unsigned int sole_place(unsigned long ip, const unsigned long *frames, unsigned int nr)
{
	unsigned int found = 0;

	while (nr-- > 1) {
		if (frames[nr] != ip)
			continue;
		if (found)
			return 0;
		found = nr;
	}
	return found;
}

static bool has_jumped_away(unsigned long function, unsigned long frame_in_its_place)
{
	const struct watch *watch;

	for_each_active_watch(watch)
		if (watch_owns(watch, function))
			return !watch_owns(watch, frame_in_its_place);
	return false;
}

static unsigned int insert(unsigned long *frames, unsigned int nr, unsigned int at, unsigned long ip)
{
	nr = min(nr + 1, SDEPOT_STACK_ROOM);
	memmove(frames + at + 1, frames + at, (nr - at - 1) * sizeof(*frames));
	frames[at] = ip;
	return nr;
}

/* Where the kernel's function @caller is in @frames, or 0 if the module's own frame comes first. */
static noinline unsigned int place_of(const char *caller, const struct watch *watch,
				      const unsigned long *frames, unsigned int nr)
{
	bool in_notifier = false;
	char name[32];
	unsigned int i;

	for (i = 0; i < nr && !watch_owns(watch, frames[i]); i++) {
		snprintf(name, sizeof(name), "%pB", (void *)frames[i]);
		if (strstr(name, caller))
			return in_notifier ? 0 : i;
		/* The exit has returned, and other notifiers run before ours. */
		in_notifier = strstr(name, "notifier_call_chain");
	}
	return 0;
}

/*
 * A module's exit has no ftrace site, nor has its init in some builds, and both are mostly too
 * near the end of the text for a breakpoint. So they are known by the task that runs them.
 */
static unsigned int restore_init_or_exit(const struct member *member, unsigned long *frames,
					 unsigned int nr)
{
	const struct task_struct *remover = READ_ONCE(member->remover);
	const struct module *mod = READ_ONCE(member->mod);
	unsigned long function = 0;
	unsigned int at = 0;

	if (!mod || !in_task())
		return nr;
	if (READ_ONCE(member->loader) == current) {
		function = (unsigned long)mod->init;
		at = place_of("do_one_initcall", member->watch, frames, nr);
	} else if (READ_ONCE(mod->state) == MODULE_STATE_GOING && (!remover || remover == current)) {
		function = module_exit_function(mod);
		at = place_of("sys_delete_module", member->watch, frames, nr);
	}
	return at && function ? insert(frames, nr, at, function + 1) : nr;
}

/* Put the functions that jumped away back into the current stack, and return its new depth. */
unsigned int tail_calls_restore(unsigned long *frames, unsigned int nr)
{
	const struct open_call *call;
	const struct member *member;
	const struct watch *watch;
	unsigned int restored = 0;
	struct llist_node *link;

	for_each_open_call(call, link) {
		const struct rethook_node *hook = &return_hook_at(link)->node;
		unsigned int at;

		if (call->kind != CALL_INTO_MODULE || !nr)
			continue;
		at = sole_place(hook->ret_addr, frames, nr) ?:
		     distance(frames[0], hook->frame) + restored;
		if (!at || at >= nr || !has_jumped_away(call->function, frames[at - 1]))
			continue;
		nr = insert(frames, nr, at, call->function);
		restored++;
	}
	for_each_active_watch(watch)
		for_each_watched(member, watch)
			nr = restore_init_or_exit(member, frames, nr);
	return nr;
}
