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
#include <linux/idr.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>
#include <asm/text-patching.h>
#include <asm/unwind.h>

#include "../compat.h"
#include "watch.h"

#define MAX_ACTIVE 4096	/* calls under way, sleeping ones included */

enum context { NO_CONTEXT, TASK, SOFTIRQ, HARDIRQ, NMI };

struct callback {
	unsigned long ip;	/* as if it were a return address in the function */
	enum context context;
};

static struct kretprobe lender;
static struct watch_text ida_text;

/* A breakpoint's handler counts as an NMI and a hard interrupt, on top of what it stopped. */
static enum context this_context(bool at_breakpoint)
{
	if (nmi_count() > at_breakpoint * NMI_OFFSET)
		return NMI;
	if (hardirq_count() > at_breakpoint * HARDIRQ_OFFSET)
		return HARDIRQ;
	return in_serving_softirq() ? SOFTIRQ : TASK;
}

static struct callback *callback_of(const struct rethook_node *hook)
{
	if (!hook || hook->rethook != lender.rh)
		return NULL;
	return (void *)container_of(hook, struct kretprobe_instance, node)->data;
}

static struct rethook_node *latest_hook(void)
{
	struct llist_node *first = current->rethooks.first;

	return first ? llist_entry(first, struct rethook_node, llist) : NULL;
}

static int describe(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(struct callback *)instance->data = (struct callback){ regs->ip, NO_CONTEXT };
	return 0;
}

/* At the start of a function of @watch that will not return to one. */
void tailcalls_expect(struct watch *watch, struct pt_regs *regs, bool at_breakpoint)
{
	enum context context = this_context(at_breakpoint);
	struct rethook_node *hook = latest_hook();
	struct callback *callback = callback_of(hook);

	/* It cannot allocate, and is not safe in the pool of hooks. */
	if (context == NMI)
		return;
	if (callback && hook->frame == regs->sp && watch_owns(watch, callback->ip)) {
		/* A jump within the module. */
		WRITE_ONCE(callback->ip, regs->ip);
		return;
	}
	preempt_disable_notrace();
	/* No stack unwinds through a hook that is laid over the graph tracer's. */
	if (!sdepot_graph_traced())
		lender.kp.pre_handler(&lender.kp, regs);
	if (likely(latest_hook() != hook))
		WRITE_ONCE(callback_of(latest_hook())->context, context);
	else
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

static unsigned int insert(unsigned long *frames, unsigned int nr, unsigned int at, unsigned long ip)
{
	nr = min(nr + 1, SDEPOT_STACK_ROOM);
	memmove(frames + at + 1, frames + at, (nr - at - 1) * sizeof(*frames));
	frames[at] = ip;
	return nr;
}

/* Put the callbacks that jumped away back into the current stack, and return its new depth. */
unsigned int tailcalls_restore(unsigned long *frames, unsigned int nr)
{
	const struct rethook_node *hook;
	unsigned int restored = 0, at;
	unsigned long ip;

	llist_for_each_entry(hook, current->rethooks.first, llist) {
		const struct callback *callback = callback_of(hook);

		if (!callback || callback->context != this_context(false) || !nr)
			continue;
		at = sole_return(hook, frames, nr) ?: distance(frames[0], hook->frame) + restored;
		if (!at || at >= nr || !is_lost(callback->ip, frames[at - 1]))
			continue;
		nr = insert(frames, nr, at, callback->ip);
		restored++;
	}
	at = exit_find_lost(frames, nr, &ip);
	return unlikely(at) ? insert(frames, nr, at, ip) : nr;
}

/* The function that the direct call before @ip calls, or 0 if that is none or @expected. */
static noinline unsigned long other_callee(unsigned long ip, const void *expected)
{
	struct { u8 opcode; s32 offset; } __packed call;
	char name[KSYM_SYMBOL_LEN];

	if (copy_from_kernel_nofault(&call, (void *)ip - sizeof(call), sizeof(call)) ||
	    call.opcode != CALL_INSN_OPCODE || ip + call.offset == (unsigned long)expected)
		return 0;
	sprint_symbol(name, ip + call.offset);
	/* A frame that we have put back follows the call to ftrace. */
	if (!strstr(name, "+0x0/") || strstr(name, "thunk") || strstr(name, "ftrace"))
		return 0;
	return ip + call.offset;
}

/*
 * An interface that ends in "return ida_alloc(...)" is lost too, and its IDA would seem to be
 * its caller's. The call that the IDA's function returns to still names it.
 */
unsigned int tailcalls_restore_ida_user(unsigned long *frames, unsigned int nr)
{
	unsigned long user;
	unsigned int at;

	for (at = 1; at < nr; at++) {
		if (!in_text(&ida_text, frames[at - 1]))
			continue;
		user = other_callee(frames[at], ida_alloc_range);
		return user ? insert(frames, nr, at, user + 1) : nr;
	}
	return nr;
}

int tailcalls_attach(void)
{
	char name[64];

	ida_text.start = (unsigned long)ida_alloc_range;
	snprintf(name, sizeof(name), "%pS", ida_alloc_range);
	if (sscanf(name, "ida_alloc_range+0x0/%lx", &ida_text.size) != 1)
		return -ENOENT;
	lender = (struct kretprobe){
		.kp.addr = (void *)describe,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = describe,
		.data_size = sizeof(struct callback),
		.maxactive = MAX_ACTIVE,
	};
	return register_kretprobe(&lender);
}

void tailcalls_detach(void)
{
	if (lender.rh)
		unregister_kretprobe(&lender);
	lender = (struct kretprobe){};
}
