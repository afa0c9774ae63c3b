// SPDX-License-Identifier: GPL-2.0
/*
 * A callback that ends in "return single_open(...)" jumps there, and is then on no stack.
 * So each call into a watched module from outside gets a return hook, which stays on the
 * task's list for as long as the call lasts, and from which a lost frame is put back.
 *
 * A kretprobe for each function would take minutes to attach to a large driver, and is
 * skipped in an interrupt that lands on another probe. 6.1 has no fprobe. So ftrace sees
 * the calls, and borrows the hooks of one kretprobe that is never armed.
 */
#include <linux/kprobes.h>
#include <linux/slab.h>
#include <asm/unwind.h>

#include "../compat.h"
#include "watch.h"

#define MAX_ACTIVE 4096	/* calls under way, sleeping ones included */

struct callback {
	unsigned long ip;	/* as if it were a return address in the function */
	unsigned int context;
};

static struct kretprobe lender;

static unsigned int this_context(void)
{
	return in_nmi() ? 3 : in_hardirq() ? 2 : !!in_serving_softirq();
}

static struct callback *callback_of(const struct rethook_node *hook)
{
	if (!hook || hook->rethook != lender.rh)
		return NULL;
	return (void *)container_of(hook, struct kretprobe_instance, node)->data;
}

static int describe(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(struct callback *)instance->data = (struct callback){ regs->ip, this_context() };
	return 0;
}

static void on_entry(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	struct watch *watch = container_of(ops, struct watch, callbacks);
	struct llist_node *first = current->rethooks.first;
	struct rethook_node *hook = first ? llist_entry(first, struct rethook_node, llist) : NULL;
	struct pt_regs *regs = ftrace_get_regs(fregs);
	struct callback *callback;

	/*
	 * The filter still has the addresses of init text that has been freed. An NMI cannot
	 * allocate, and is not safe in the pool of hooks.
	 */
	if (watch_owns(watch, parent) || !watch_owns(watch, ip + 1) || in_nmi())
		return;

	callback = callback_of(hook);
	if (callback && hook->frame == regs->sp && watch_owns(watch, callback->ip)) {
		/* A jump within the module. */
		WRITE_ONCE(callback->ip, regs->ip);
		return;
	}
	preempt_disable_notrace();
	/* No stack unwinds through a hook that is laid over the graph tracer's. */
	if (!sdepot_graph_traced())
		lender.kp.pre_handler(&lender.kp, regs);
	if (unlikely(current->rethooks.first == first))
		atomic_long_inc(&watch->missed);
	preempt_enable_notrace();
}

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

/* Where in @frames the hooked call returns to, or 0 if that takes a walk to tell. */
static unsigned int sole_return(const struct rethook_node *hook, const unsigned long *frames,
				unsigned int nr)
{
	unsigned int found = 0;

	while (nr-- > 1) {
		if (frames[nr] != hook->ret_addr)
			continue;
		if (found)
			return 0;
		found = nr;
	}
	return found;
}

static bool is_lost(unsigned long ip, unsigned long frame_in_its_place)
{
	const struct watch *watch;

	for_each_active_watch(watch)
		if (!watch->whole_kernel && watch_owns(watch, ip))
			return !watch_owns(watch, frame_in_its_place);
	return false;
}

/* Put the callbacks that jumped away back into the current stack, and return its new depth. */
unsigned int callbacks_restore(unsigned long *frames, unsigned int nr)
{
	const struct rethook_node *hook;
	unsigned int restored = 0;

	llist_for_each_entry(hook, current->rethooks.first, llist) {
		const struct callback *callback = callback_of(hook);
		unsigned int at;

		if (!callback || callback->context != this_context() || !nr)
			continue;
		at = sole_return(hook, frames, nr) ?: distance(frames[0], hook->frame) + restored;
		if (!at || at >= nr || !is_lost(callback->ip, frames[at - 1]))
			continue;
		nr = min(nr + 1, SDEPOT_STACK_ROOM);
		memmove(frames + at + 1, frames + at, (nr - at - 1) * sizeof(*frames));
		frames[at] = callback->ip;
		restored++;
	}
	return nr;
}

static int filter_functions(struct watch *watch, const struct module *mod)
{
	unsigned long *ips = kvmalloc_array(mod->num_ftrace_callsites, sizeof(*ips), GFP_KERNEL);
	unsigned int nr = 0, i;
	int err;

	if (!ips)
		return -ENOMEM;
	for (i = 0; i < mod->num_ftrace_callsites; i++)
		if (watch_owns(watch, mod->ftrace_callsites[i] + 1))
			ips[nr++] = mod->ftrace_callsites[i];
	err = nr ? ftrace_set_filter_ips(&watch->callbacks, ips, nr, 0, 1) : 0;
	kvfree(ips);
	return err ?: nr;
}

void callbacks_follow(struct watch *watch, const struct module *mod)
{
	int nr;

	watch->callbacks.func = on_entry;
	watch->callbacks.flags =
		FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_RCU | FTRACE_OPS_FL_PERMANENT;
	nr = filter_functions(watch, mod);
	/* An empty filter would mean every function in the kernel. */
	if (nr < 0 || (nr && register_ftrace_function(&watch->callbacks)))
		atomic_long_inc(&watch->missed);
}

void callbacks_leave(struct watch *watch)
{
	detach_ftrace(&watch->callbacks);
}

int callbacks_attach(void)
{
	lender = (struct kretprobe){
		.kp.addr = (void *)describe,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = describe,
		.data_size = sizeof(struct callback),
		.maxactive = MAX_ACTIVE,
	};
	return register_kretprobe(&lender);
}

void callbacks_detach(void)
{
	if (lender.rh)
		unregister_kretprobe(&lender);
	lender = (struct kretprobe){};
}
