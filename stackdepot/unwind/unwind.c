// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that stack_trace_save() would give, up to the interrupt boundary. With ORC,
 * most steps come from the cache in orc.c and the kernel takes the others, both on one
 * unwind_state.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/rethook.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "irq_boundary.h"
#include "orc.h"
#include "unwind.h"

static bool fast_unwind __read_mostly = IS_ENABLED(CONFIG_UNWINDER_ORC);
#ifdef CONFIG_UNWINDER_ORC
module_param(fast_unwind, bool, 0400);
MODULE_PARM_DESC(fast_unwind, "Cache the kernel's unwind rules (default: Y)");
#endif

static DEFINE_PER_CPU(struct sdepot_unwind_stats, stats);

#if defined(CONFIG_UNWINDER_ORC) || defined(CONFIG_UNWINDER_FRAME_POINTER)
#include <asm/unwind.h>

struct trail {
	unsigned long *frames;
	long nr;	/* below 0 while there are frames to skip */
	long max;
	struct sdepot_span last;
};

/* Return whether the walk should continue. */
static __always_inline bool add_frame(struct trail *trail, unsigned long ip)
{
	if (trail->nr >= 0)
		trail->frames[trail->nr] = ip;
	return ++trail->nr < trail->max && !sdepot_in_span(trail->last, ip);
}

/* Add the frame that the kernel's unwinder has reached. */
static __always_inline bool add_state(struct trail *trail, struct unwind_state *state)
{
	unsigned long ip;

	this_cpu_inc(stats.fallbacks);
	if (unwind_done(state) || (state->regs && sdepot_regs_are_boundary(state->regs)))
		return false;
	ip = unwind_get_return_address(state);
	return ip && add_frame(trail, ip);
}

#ifdef CONFIG_UNWINDER_ORC
static __always_inline unsigned long stack_word(unsigned long addr)
{
	return READ_ONCE_NOCHECK(*(const unsigned long *)addr);
}

static __always_inline bool ends_stack(const struct pt_regs *regs)
{
	/* If user space jumps to a kernel address, the kernel reports that as a frame. */
	if (stack_word((unsigned long)&regs->cs) & SEGMENT_RPL_MASK)
		return READ_ONCE_NOCHECK(regs->ip) < __START_KERNEL_map;
	return sdepot_regs_are_boundary(regs);
}

/* The return address that a return hook replaced at stack address @slot, or 0. */
static unsigned long hooked_return(unsigned long slot)
{
#ifdef CONFIG_RETHOOK
	const struct rethook_node *hook;

	llist_for_each_entry(hook, current->rethooks.first, llist)
		if (hook->frame == slot)
			return hook->ret_addr;
#endif
	return 0;
}

/* Follow cached rules as far as they lead. Return whether the kernel has a step to take. */
static __always_inline bool follow_rules(struct trail *trail, struct unwind_state *state)
{
	unsigned long ip = state->ip, sp = state->sp, bp = state->bp;
	unsigned long end = (unsigned long)state->stack_info.end;
	union sdepot_rule rule;

	/* After an exception, ip is not a return address, and its rule may need any register. */
	if (state->regs || state->signal || !on_stack(&state->stack_info, (void *)sp, sizeof(long)))
		return true;
	rule = sdepot_rule_find(ip);
	if (unlikely(!rule.word))
		rule = sdepot_rule_learn(ip);

	for (;;) {
		unsigned long top, caller, saved_bp = rule.saved_bp * sizeof(long);
		union sdepot_rule next;

		if (likely(rule.kind == SDEPOT_RULE_SP)) {
			top = sp + rule.offset;
		} else if (rule.kind == SDEPOT_RULE_BP && bp >= sp && bp < end) {
			top = bp + rule.offset;
		} else if (rule.kind == SDEPOT_RULE_REALIGNED && bp >= sp + rule.offset &&
			   bp < end) {
			top = stack_word(bp - rule.offset);
			if (top < bp + sizeof(long))
				break;
			saved_bp = top - bp;
		} else {
			break;
		}
		if (unlikely(top > end))
			break;

		/* Leave an uncached address to the kernel: it may be garbage or a trampoline. */
		caller = stack_word(top - sizeof(long));
		next = sdepot_rule_find(caller);
		if (unlikely(!next.word)) {
			caller = hooked_return(top - sizeof(long));
			if (!caller)
				break;
			next = sdepot_rule_find(caller);
			if (!next.word)
				break;
		}

		if (saved_bp)
			bp = stack_word(top - saved_bp);
		ip = caller;
		sp = top;
		rule = next;
		if (!add_frame(trail, ip))
			return false;
	}

	if (rule.kind == SDEPOT_RULE_END ||
	    (rule.kind == SDEPOT_RULE_REGS && sp + rule.offset + sizeof(struct pt_regs) <= end &&
	     ends_stack((const struct pt_regs *)(sp + rule.offset))))
		return false;
	state->ip = ip;
	state->sp = sp;
	state->bp = bp;
	return true;
}

static __always_inline void walk_fast(struct trail *trail)
{
	/* On any other stack the kernel takes the first step, and finds the bounds for us. */
	struct unwind_state state = {
		.task = current,
		.stack_info.type = STACK_TYPE_TASK,
		.stack_info.begin = task_stack_page(current),
		.stack_info.end = task_stack_page(current) + THREAD_SIZE,
	};

	/* The end of the lea serves as a return address: the stack is the same on both sides. */
	asm volatile("mov %%rsp, %0; mov %%rbp, %1; lea (%%rip), %2"
		     : "=a" (state.sp), "=c" (state.bp), "=d" (state.ip), ASM_CALL_CONSTRAINT);
	while (follow_rules(trail, &state)) {
		unwind_next_frame(&state);
		if (!add_state(trail, &state))
			break;
	}
}
#else
static void walk_fast(struct trail *trail)
{
}
#endif /* CONFIG_UNWINDER_ORC */

/* Inlined, so that the first frame it meets is in the caller of sdepot_unwind(). */
static __always_inline unsigned int walk(unsigned long *frames, unsigned int max,
					 unsigned int skip, unsigned long ret_ip)
{
	long first = -1L - skip;
	struct trail trail = { frames, first, max, sdepot_irq_boundary() };

	if (likely(fast_unwind)) {
		walk_fast(&trail);
	} else {
		struct unwind_state state;

		unwind_start(&state, current, NULL, NULL);
		while (add_state(&trail, &state))
			unwind_next_frame(&state);
	}
	this_cpu_add(stats.frames, trail.nr - first);
	return max(trail.nr, 0L);
}

#else /* no unwinder that we can take a step at a time */

static __always_inline unsigned int walk(unsigned long *frames, unsigned int max,
					 unsigned int skip, unsigned long ret_ip)
{
	unsigned int nr = stack_trace_save(frames, max, skip + 2), i;
	struct sdepot_span last = sdepot_irq_boundary();

	/* UML's unwinder skips nothing, not even its own frames. */
	if (IS_ENABLED(CONFIG_UML)) {
		for (i = 0; i < nr && frames[i] != ret_ip; i++)
			;
		i = min(i + skip, nr);
		nr -= i;
		memmove(frames, frames + i, nr * sizeof(*frames));
	}
	this_cpu_add(stats.frames, nr);
	this_cpu_add(stats.fallbacks, nr);
	if (in_task())
		return nr;
	for (i = 0; i < nr; i++)
		if (sdepot_in_span(last, frames[i]))
			nr = i + 1;
	return filter_irq_stacks(frames, nr);
}
#endif

/*
 * Put up to @max frames in @frames, and return how many. With @skip 0, the first is
 * our caller's own return address, @ret_ip. Preemption is off.
 */
noinline unsigned int sdepot_unwind(unsigned long *frames, unsigned int max, unsigned int skip,
				    unsigned long ret_ip)
{
	lockdep_assert_once(!preemptible());
	return walk(frames, max, skip, ret_ip);
}

bool sdepot_unwind_is_fast(void)
{
	return fast_unwind;
}

struct sdepot_unwind_stats sdepot_unwind_read_stats(void)
{
	struct sdepot_unwind_stats sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		/* Only statistics. */
		struct sdepot_unwind_stats one = data_race(per_cpu(stats, cpu));

		sum.frames += one.frames;
		sum.fallbacks += one.fallbacks;
	}
	return sum;
}

static noinline bool agrees_with_kernel(void)
{
	unsigned long ours[24], theirs[ARRAY_SIZE(ours)];
	unsigned int nr;

	preempt_disable();
	nr = sdepot_unwind(ours, ARRAY_SIZE(ours), 0, _RET_IP_);
	preempt_enable();
	return nr && nr == stack_trace_save(theirs, ARRAY_SIZE(theirs), 1) &&
	       !memcmp(ours, theirs, nr * sizeof(*ours));
}

/* Aligning the stack makes this frame use bp, so that the check covers that rule too. */
static noinline bool agrees_when_realigned(void)
{
	bool agrees __aligned(64) = agrees_with_kernel();

	barrier_data(&agrees);
	return agrees;
}

/* The first round learns the rules, and the second must then use some. */
static bool __init self_check(void)
{
	struct sdepot_unwind_stats sum;
	int round;

	for (round = 0; round < 2; round++)
		if (!agrees_when_realigned())
			return false;
	sum = sdepot_unwind_read_stats();
	return sum.fallbacks < sum.frames;
}

int __init sdepot_unwind_init(void)
{
	int err;

	sdepot_irq_boundary_init();
	if (!IS_ENABLED(CONFIG_UNWINDER_ORC) || !fast_unwind)
		return 0;
	err = sdepot_orc_init();
	if (!err && !self_check()) {
		pr_notice("cached unwind rules failed their check, so the kernel's unwinder is used\n");
		sdepot_orc_exit();
		fast_unwind = false;
	}
	return err;
}

void sdepot_unwind_exit(void)
{
	if (IS_ENABLED(CONFIG_UNWINDER_ORC) && fast_unwind)
		sdepot_orc_exit();
}
