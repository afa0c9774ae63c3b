// SPDX-License-Identifier: GPL-2.0
/*
 * On x86 the kernel's own backtraces show a return hook's trampoline, under the name of whatever
 * lies before it, in place of the caller. So each one is followed by the right names.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "backtraces.h"

#if defined(CONFIG_X86) && defined(CONFIG_KRETPROBE_ON_RETHOOK)
static unsigned long return_trampoline;

static void name_callers(struct llist_node *link)
{
	for (; link; link = link->next) {
		const struct rethook_node *hook = &return_hook_at(link)->node;

		/* Of several hooks on one frame, only the oldest knows the caller. */
		if (!link->next || return_hook_at(link->next)->node.frame != hook->frame)
			pr_warn("in the backtrace above, %pB stands for %pB\n",
				(void *)return_trampoline, (void *)hook->ret_addr);
	}
}

static void stack_shown(const struct open_call *call, unsigned long unused)
{
	name_callers(current_return_hooks());
}

/* This backtrace began at the registers, and so lacks the frame of the innermost hook. */
static void regs_shown(const struct open_call *call, unsigned long unused)
{
	name_callers(current_return_hooks()->next);
}

static void await_backtrace(const struct hooked_call *call,
			    void (*done)(const struct open_call *call, unsigned long result))
{
	struct open_call *open;

	open = current_return_hooks() ? returns_hook(call->regs, call->ip + 1, CALL_OTHER) : NULL;
	if (open) {
		WRITE_ONCE(return_trampoline, *(unsigned long *)hook_stack_pointer(call->regs));
		open->done = done;
	}
}

ON_CALL(show_regs, void, struct pt_regs *, regs)
{
	await_backtrace(call, regs_shown);
}

ON_CALL(show_stack, void, struct task_struct *, task, unsigned long *, sp, const char *, level)
{
	if (!task || task == current)
		await_backtrace(call, stack_shown);
}

const struct function_hook *const backtrace_hooks[] = { &show_regs_hook, &show_stack_hook, NULL };
#else
const struct function_hook *const backtrace_hooks[] = { NULL };
#endif
