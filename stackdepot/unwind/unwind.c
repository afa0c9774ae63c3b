// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that stack_trace_save() would give, up to the interrupt boundary. With ORC,
 * most steps come from the paths in paths.c and the kernel takes the others.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/rethook.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "irq_boundary.h"
#include "paths.h"
#include "unwind.h"

static bool fast_unwind __read_mostly = IS_ENABLED(CONFIG_UNWINDER_ORC);
#ifdef CONFIG_UNWINDER_ORC
module_param(fast_unwind, bool, 0400);
MODULE_PARM_DESC(fast_unwind, "Cache the kernel's unwind rules (default: Y)");
#endif

static DEFINE_PER_CPU(struct sdepot_unwind_stats, stats);

#if defined(CONFIG_UNWINDER_ORC) || defined(CONFIG_UNWINDER_FRAME_POINTER)
#include <asm/unwind.h>

/*
 * Frames go into the buffer in laps, so that adding one takes a single test. Each lap but the
 * last takes frames that are to be skipped, and the next writes over them.
 */
struct trail {
	unsigned long *lap_end;
	long at;		/* from @lap_end; negative until the lap is full */
	long to_skip;		/* after this lap; negative in the last */
	unsigned long *frames;
	long max;
};

static __always_inline bool next_lap(struct trail *trail)
{
	long length = unlikely(trail->to_skip > 0) ? min(trail->to_skip, trail->max) : trail->max;

	if (trail->to_skip < 0)
		return false;
	trail->to_skip -= length;
	trail->lap_end = trail->frames + length;
	trail->at = -length;
	return true;
}

static __always_inline struct trail start_trail(unsigned long *frames, long max, long skip)
{
	struct trail trail = { .to_skip = skip, .frames = frames, .max = max };

	next_lap(&trail);
	return trail;
}

/* Return whether there is room for more. */
static __always_inline bool add_frame(struct trail *trail, unsigned long ip)
{
	trail->lap_end[trail->at] = ip;
	return likely(++trail->at) || next_lap(trail);
}

static __always_inline struct sdepot_unwound end_trail(const struct trail *trail, long skip,
						       u64 *memo)
{
	/* Negative if the stack ended among the frames to skip. */
	long nr = trail->at - trail->to_skip;

	this_cpu_add(stats.frames, skip + nr);
	return (struct sdepot_unwound){ max(nr, 0L), memo };
}

/* Add the frame that the kernel's unwinder has reached. Return whether the walk goes on. */
static __always_inline bool add_state(struct trail *trail, struct unwind_state *state)
{
	unsigned long ip;

	this_cpu_inc(stats.fallbacks);
	if (unwind_done(state) || (state->regs && sdepot_regs_are_boundary(state->regs)))
		return false;
	ip = unwind_get_return_address(state);
	return ip && add_frame(trail, ip) && !sdepot_in_span(sdepot_irq_boundary(), ip);
}

#ifdef CONFIG_UNWINDER_ORC
#define STRIDE_OF(kind) ((kind) << SDEPOT_RULE_OFFSET_BITS)

/* Every rule but a plain call's must take sp off the end of the stack. */
static_assert(STRIDE_OF(SDEPOT_RULE_BP) > THREAD_SIZE && STRIDE_OF(SDEPOT_RULE_BP) > IRQ_STACK_SIZE);

/* A frame that a walk has reached. */
struct position {
	unsigned long ip, sp, bp;
	unsigned long end;	/* of its stack */
};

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

/* The step for @ip, which the kernel has accepted, at the start of a path; or NULL. */
static __always_inline union sdepot_rule *first_step(unsigned long ip, struct sdepot_stray *stray)
{
	/* Pairs with start_afresh(). */
	const union sdepot_rule *root = smp_load_acquire(&sdepot_path_root);
	union sdepot_rule *head = sdepot_turn(sdepot_turn_home(root, ip));

	return likely(sdepot_run_is(head, root, ip)) ? head + 1 :
						       sdepot_path_turn(root, ip, true, stray);
}

/*
 * The step after @step for the return address below @top. NULL if that has no known rule.
 * It is then left to the kernel, since it may be garbage or a trampoline.
 */
static noinline union sdepot_rule *search_step(union sdepot_rule *step, unsigned long top,
					       struct sdepot_stray *stray)
{
	unsigned long slot = top - sizeof(long), ip = hooked_return(slot) ?: stack_word(slot);

	return READ_ONCE(step[1].ip) == ip ? step + 1 : sdepot_path_turn(step, ip, false, stray);
}

/* The bp of the frame at @step. @at->bp is from an earlier frame if the path has saved it since. */
static __always_inline unsigned long bp_at(const struct position *at, const union sdepot_rule *step)
{
	unsigned long saved_bp = READ_ONCE(step[-1].saved_bp);

	return saved_bp ? stack_word(at->sp - saved_bp) : at->bp;
}

/*
 * For a frame that uses @at->bp: the caller's sp. For any other, or if that is off the stack, 0.
 * A realigned frame also replaces @at->bp with the caller's.
 */
static __always_inline unsigned long top_by_bp(struct position *at, unsigned long stride)
{
	unsigned long kind = stride >> SDEPOT_RULE_OFFSET_BITS, bp = at->bp, top = 0;
	unsigned long offset = stride % BIT(SDEPOT_RULE_OFFSET_BITS);

	if (unlikely(bp < at->sp || bp >= at->end))
		return 0;
	if (kind == SDEPOT_RULE_BP) {
		top = bp + offset;
	} else if (kind == SDEPOT_RULE_REALIGNED && bp >= at->sp + offset) {
		top = stack_word(bp - offset);
		if (top < bp + sizeof(long) || top > at->end)
			return 0;
		at->bp = stack_word(bp);
	}
	return top <= at->end ? top : 0;
}

static __always_inline bool ends_at(const struct position *at, union sdepot_rule rule)
{
	unsigned long regs = at->sp + rule.offset;

	if (likely(rule.kind == SDEPOT_RULE_REGS))
		return regs + sizeof(struct pt_regs) <= at->end &&
		       ends_stack((const struct pt_regs *)regs);
	return rule.kind == SDEPOT_RULE_END ||
	       (rule.kind == SDEPOT_RULE_SOFTIRQ && in_serving_softirq());
}

/* Undo a stride. Hide that from GCC, which would otherwise keep the old sp at every frame. */
static __always_inline void step_back(struct position *at, unsigned long stride)
{
	OPTIMIZER_HIDE_VAR(stride);
	at->sp -= stride;
}

/*
 * Follow rules from the frame @at as far as they lead. Return true with @at at the frame where
 * the kernel has a step to take. Or return false, and set @memo if a whole path has ended.
 */
static __always_inline bool follow_rules(struct trail *trail, struct position *at, u64 **memo)
{
	struct sdepot_stray stray;
	union sdepot_rule *step = first_step(at->ip, &stray), rule;
	unsigned long own_bp = 0;

	if (unlikely(!step))
		return true;
	/* Nearly all of a capture is this loop. */
	for (;;) {
		unsigned long stride = READ_ONCE(step->stride), caller;

		at->sp += stride;
		if (unlikely(at->sp > at->end)) {
			unsigned long top;

			step_back(at, stride);
			if (stride >= STRIDE_OF(SDEPOT_RULE_KERNEL))
				break;
			own_bp = bp_at(at, step);
			at->bp = own_bp;
			top = top_by_bp(at, stride);
			if (unlikely(!top))
				break;
			stride = top - at->sp;
			at->sp = top;
		}

		caller = stack_word(at->sp - sizeof(long));
		if (likely(READ_ONCE(step[1].ip) == caller)) {
			step++;
		} else {
			union sdepot_rule *next = sdepot_turn(sdepot_turn_home(step, caller));

			if (unlikely(!sdepot_run_is(next++, step, caller))) {
				next = search_step(step, at->sp, &stray);
				if (!next) {
					step_back(at, stride);
					break;
				}
				caller = READ_ONCE(next->ip);
			}
			step = next;
		}
		OPTIMIZER_HIDE_VAR(step);
		if (!add_frame(trail, caller))
			return false;
	}

	rule.word = READ_ONCE(step->word);
	if (likely(ends_at(at, rule))) {
		if (likely(sdepot_path_has(step)))
			*memo = &step[1].word;
		return false;
	}
	/* Garbage on the stack has matched a cell that is no step. The kernel would stop there. */
	if (unlikely(rule.kind == SDEPOT_RULE_NONE)) {
		trail->at--;
		return false;
	}
	at->ip = rule.ip;
	at->bp = rule.kind == SDEPOT_RULE_REALIGNED ? own_bp : bp_at(at, step);
	return true;
}

/*
 * Let the kernel take a step from @at, and go on by rules wherever they serve. On any stack but
 * the task's, that step also finds the bounds for us. Such a walk is no single path, so it has
 * no memo.
 */
static noinline struct sdepot_unwound walk_with_kernel(struct trail trail, struct position at,
						       long skip)
{
	struct unwind_state state = {
		.task = current,
		.stack_info.type = STACK_TYPE_TASK,
		.stack_info.begin = task_stack_page(current),
		.stack_info.end = task_stack_page(current) + THREAD_SIZE,
	};
	u64 *unused;

	do {
		state.ip = at.ip;
		state.sp = at.sp;
		state.bp = at.bp;
		/* After an exception, ip is no return address, and its rule may need any register. */
		do {
			unwind_next_frame(&state);
			if (!add_state(&trail, &state))
				return end_trail(&trail, skip, NULL);
		} while (state.regs || state.signal ||
			 !on_stack(&state.stack_info, (void *)state.sp, sizeof(long)));
		at = (struct position){ state.ip, state.sp, state.bp,
					(unsigned long)state.stack_info.end };
	} while (follow_rules(&trail, &at, &unused));
	return end_trail(&trail, skip, NULL);
}

static __always_inline struct sdepot_unwound walk_fast(unsigned long *frames, long max, long skip,
						       unsigned long ip, unsigned long sp,
						       unsigned long bp)
{
	unsigned long begin = (unsigned long)task_stack_page(current);
	struct position at = { ip, sp, bp, begin + THREAD_SIZE };
	struct trail trail = start_trail(frames, max, skip);
	u64 *memo = NULL;

	if (unlikely(sp - begin >= THREAD_SIZE) || unlikely(follow_rules(&trail, &at, &memo)))
		return walk_with_kernel(trail, at, skip);
	return end_trail(&trail, skip, memo);
}
#endif /* CONFIG_UNWINDER_ORC */

/* The kernel's unwinder alone. It starts in its caller, __sdepot_unwind(), two frames early. */
static noinline struct sdepot_unwound walk_slow(unsigned long *frames, unsigned int max,
						unsigned int skip, unsigned long ret_ip)
{
	long all = min_t(u32, skip, INT_MAX - 2) + 2;
	struct trail trail = start_trail(frames, max, all);
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	while (add_state(&trail, &state))
		unwind_next_frame(&state);
	return end_trail(&trail, all, NULL);
}

#else /* no unwinder that we can take a step at a time */

static __always_inline struct sdepot_unwound walk_slow(unsigned long *frames, unsigned int max,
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
		return (struct sdepot_unwound){ nr };
	for (i = 0; i < nr; i++)
		if (sdepot_in_span(last, frames[i]))
			nr = i + 1;
	return (struct sdepot_unwound){ filter_irq_stacks(frames, nr) };
}
#endif

/* With ORC, the walk starts at @ip, @sp and @bp. Elsewhere, @ip is the first frame. */
noinline struct sdepot_unwound __sdepot_unwind(unsigned long *frames, unsigned int max,
					       unsigned int skip, unsigned long ip,
					       unsigned long sp, unsigned long bp)
{
	struct sdepot_unwound stack;

	lockdep_assert_once(!preemptible());
#ifdef CONFIG_UNWINDER_ORC
	if (likely(fast_unwind))
		return walk_fast(frames, max, skip, ip, sp, bp);
#endif
	stack = walk_slow(frames, max, skip, ip);
	/* That counts on this frame, so the call must not become a jump. */
	barrier();
	return stack;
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
	nr = sdepot_unwind(ours, ARRAY_SIZE(ours), 0).nr;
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

/* The first round learns the rules, the second the path, and the third follows that. */
static bool __init self_check(void)
{
	struct sdepot_unwind_stats sum;
	int round;

	for (round = 0; round < 3; round++)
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
	err = sdepot_paths_init();
	if (!err && !self_check()) {
		pr_notice("cached unwind rules failed their check, so the kernel's unwinder is used\n");
		sdepot_paths_exit();
		fast_unwind = false;
	}
	return err;
}

void sdepot_unwind_exit(void)
{
	if (IS_ENABLED(CONFIG_UNWINDER_ORC) && fast_unwind)
		sdepot_paths_exit();
}
