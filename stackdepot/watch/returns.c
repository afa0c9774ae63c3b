// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel skips a kretprobe in an interrupt that lands on another probe, takes minutes to
 * attach one to each function of a large driver, and exports no other return hook on every
 * kernel. So ftrace sees the calls, and borrows the hooks of one kretprobe that is never armed.
 */
#include "returns.h"

#define MAX_OPEN_CALLS 4096	/* sleeping ones included */

struct kretprobe return_hook_pool;

/* The hook is not yet on the list, where an interrupt could read its last use. */
static int reset(struct kretprobe_instance *hook, struct pt_regs *regs)
{
	struct open_call *call = (void *)hook->data;

	call->context = NO_CONTEXT;
	call->got_device = false;
	call->done = NULL;
	return 0;
}

static int on_return(struct kretprobe_instance *hook, struct pt_regs *regs)
{
	struct open_call *call = (void *)hook->data;

	if (!call->done)
		return 0;
	call->context = NO_CONTEXT;
	call->returns_to = instruction_pointer(regs);
	call->done(call, regs_return_value(regs));
	/* A scan would take the pointers in an idle hook for holders. */
	call->object = NULL;
	call->result = NULL;
	memset(call->args, 0, sizeof(call->args));
	return 0;
}

/* A function of the module has jumped to another of its own, which takes the hook over. */
static struct open_call *hook_of_same_frame(const struct pt_regs *regs, enum call_kind kind)
{
#ifdef CONFIG_UNWINDER_ORC
	struct llist_node *link = current_return_hooks();
	struct open_call *call = link ? open_call_at(link) : NULL;

	if (call && return_hook_at(link)->node.frame == regs->sp && kind == CALL_INTO_MODULE &&
	    call->kind == kind)
		return call;
#endif
	return NULL;
}

static struct open_call *hook(struct pt_regs *regs, unsigned long function, enum call_kind kind,
			      enum context context)
{
	struct open_call *call = hook_of_same_frame(regs, kind);
	struct llist_node *before = current_return_hooks();

	/* The pool is not safe in an NMI. No stack unwinds through a hook over the graph tracer's. */
	if (context == IN_NMI || sdepot_graph_traced())
		return NULL;
	if (!call) {
		preempt_disable_notrace();
		return_hook_pool.kp.pre_handler(&return_hook_pool.kp, regs);
		preempt_enable_notrace();
		if (unlikely(current_return_hooks() == before))
			return NULL;
		call = open_call_at(current_return_hooks());
	}
	call->function = function;
	call->kind = kind;
	WRITE_ONCE(call->context, context);
	return call;
}

/* Hook the return of the function that ftrace has stopped. Return NULL if that cannot be done. */
struct open_call *returns_hook(struct ftrace_regs *fregs, unsigned long function,
			       enum call_kind kind)
{
	struct pt_regs *regs = ftrace_get_regs(fregs), __maybe_unused few;
	struct open_call *call = NULL;

	if (regs)
		return hook(regs, function, kind, this_context(false));
	/* A kretprobe needs only the registers that lead to the return address. */
#if defined(CONFIG_X86_64)
	few.sp = hook_stack_pointer(fregs);
	call = hook(&few, function, kind, this_context(false));
#elif defined(CONFIG_ARM64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
	few.regs[29] = arch_ftrace_regs(fregs)->fp;
	few.regs[30] = arch_ftrace_regs(fregs)->lr;
	call = hook(&few, function, kind, this_context(false));
	arch_ftrace_regs(fregs)->lr = few.regs[30];
#endif
	return call;
}

/* The same, from a kprobe on the function's first instruction. */
struct open_call *returns_hook_at_breakpoint(struct pt_regs *regs, enum call_kind kind)
{
	return hook(regs, instruction_pointer(regs), kind, this_context(true));
}

/* A probe with this post handler is never optimized into a jump, whose context differs. */
void stay_a_breakpoint(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

int returns_attach(void)
{
	int err;

	return_hook_pool = (struct kretprobe){
		.kp.addr = (void *)reset,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = reset,
		.handler = on_return,
		.data_size = sizeof(struct open_call),
		.maxactive = MAX_OPEN_CALLS,
	};
	err = register_kretprobe(&return_hook_pool);
	if (err)
		return_hook_pool.handler = NULL;
	return err;
}

void returns_detach(void)
{
	if (return_hook_pool.handler)
		unregister_kretprobe(&return_hook_pool);
	return_hook_pool.handler = NULL;
}
