// SPDX-License-Identifier: GPL-2.0
/*
 * Learning and forgetting unwind rules. The ORC tables are not exported, but
 * unwind_next_frame() is. Run it on a fake stack in which each word encodes its own
 * position, and the result reveals the rule.
 */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/sched/task.h>
#include <asm/unwind.h>

#include "../compat.h"
#include "irq_boundary.h"
#include "orc.h"

/* Not an address, so a rule that follows a pointer fails. */
#define TAG		0x5d00000000000000UL
#define PROBE_SP	16
#define PROBE_BP	32
/* The last words are pointers instead, each to the word that is REACH before it. */
#define PROBE_WORDS	1024
#define NR_POINTERS	64
#define REACH		512

u64 sdepot_rules[1 << SDEPOT_RULE_BITS];
static unsigned long probe_stack[PROBE_WORDS] __ro_after_init;
static DEFINE_PER_CPU(unsigned int, evictions);

/* What one step did, as byte positions in probe_stack. */
struct outcome {
	enum sdepot_rule_kind kind;	/* SDEPOT_RULE_SP stands for either kind of call */
	long top;			/* the caller's sp, or the pt_regs */
	long saved_bp;			/* as in a rule */
};

static struct unwind_state start_at(unsigned long ip, size_t sp, size_t bp)
{
	return (struct unwind_state){
		.stack_info = { STACK_TYPE_TASK, probe_stack,
				probe_stack + ARRAY_SIZE(probe_stack) },
		/* The unwinder warns only about the current task's stack. */
		.task = current == &init_task ? init_pid_ns.child_reaper : &init_task,
		.ip = ip,
		.sp = (unsigned long)&probe_stack[sp],
		.bp = (unsigned long)&probe_stack[bp],
	};
}

static struct outcome probe(unsigned long ip, size_t sp, size_t bp)
{
	struct unwind_state state = start_at(ip, sp, bp);
	unsigned long base = (unsigned long)probe_stack;
	struct outcome out = { SDEPOT_RULE_KERNEL };
	bool stepped = unwind_next_frame(&state);

	/* That includes code with no ORC data, where the kernel guesses. */
	if (state.error)
		return out;

	if (!stepped) {
		out.kind = SDEPOT_RULE_END;
	} else if (state.regs) {
		out.top = (unsigned long)state.regs - base;
		if (state.full_regs)
			out.kind = SDEPOT_RULE_REGS;
	} else {
		out.top = state.sp - base;
		if (state.bp != (unsigned long)&probe_stack[bp])
			out.saved_bp = out.top - (state.bp - TAG);
		if (!state.signal && state.ip == TAG + out.top - sizeof(long))
			out.kind = SDEPOT_RULE_SP;
	}
	return out;
}

/*
 * For a function that realigns its stack: how far below @bp it keeps the caller's sp, or 0
 * for any other function. @bp is one of the words that hold pointers.
 */
static long probe_realigned(unsigned long ip, size_t sp, size_t bp)
{
	struct unwind_state state = start_at(ip, sp, bp);

	if (!unwind_next_frame(&state) || state.error || state.regs || state.signal ||
	    state.bp != probe_stack[bp] ||
	    state.ip != TAG + state.sp - (unsigned long)probe_stack - sizeof(long))
		return 0;
	return probe_stack[bp] - state.sp;
}

/* For functions that realign their stack, as kmalloc() does. */
static union sdepot_rule derive_realigned(unsigned long ip)
{
	long offset = probe_realigned(ip, PROBE_SP, PROBE_WORDS - 1);

	if (offset <= 0 || offset >= (NR_POINTERS - 2) * sizeof(long) ||
	    offset != probe_realigned(ip, PROBE_SP + 1, PROBE_WORDS - 3))
		return (union sdepot_rule){ .ip = ip, .kind = SDEPOT_RULE_KERNEL };
	return (union sdepot_rule){ .ip = ip, .kind = SDEPOT_RULE_REALIGNED, .offset = offset };
}

static union sdepot_rule derive(unsigned long ip)
{
	const union sdepot_rule opaque = { .ip = ip, .kind = SDEPOT_RULE_KERNEL };
	struct outcome one = probe(ip, PROBE_SP, PROBE_BP), two;
	union sdepot_rule rule = { .ip = ip, .kind = one.kind };
	long offset;

	if (sdepot_in_span(sdepot_softirq_loop, ip))
		return (union sdepot_rule){ .ip = ip, .kind = SDEPOT_RULE_SOFTIRQ };
	if (one.kind == SDEPOT_RULE_KERNEL)
		return derive_realigned(ip);
	if (one.kind == SDEPOT_RULE_END)
		return rule;

	/* Move sp by one word and bp by two, and see which of them the result follows. */
	two = probe(ip, PROBE_SP + 1, PROBE_BP + 2);
	if (two.kind != one.kind || two.saved_bp != one.saved_bp)
		return opaque;
	if (two.top == one.top + sizeof(long)) {
		offset = one.top - PROBE_SP * sizeof(long);
	} else if (two.top == one.top + 2 * sizeof(long) && one.kind == SDEPOT_RULE_SP) {
		offset = one.top - PROBE_BP * sizeof(long);
		rule.kind = SDEPOT_RULE_BP;
	} else {
		return opaque;
	}

	/* The walk checks only the two ends of a frame, so all it reads must lie between. */
	rule.offset = offset;
	rule.saved_bp = one.saved_bp;
	if (rule.offset != offset || rule.saved_bp != one.saved_bp ||
	    one.saved_bp > offset || (rule.kind != SDEPOT_RULE_REGS && offset < sizeof(long)))
		return opaque;
	return rule;
}

/*
 * Whether the code at @ip is permanent, or a notifier will tell us before it is freed.
 * Neither holds for BPF programs or ftrace's trampolines.
 */
static bool lasts(unsigned long ip)
{
	const struct module *mod;

	if (ip < MODULES_VADDR)
		return ip > __START_KERNEL_map;
	if (within_module_core(ip - 1, THIS_MODULE))
		return true;
	list_for_each_entry_rcu(mod, &THIS_MODULE->list, list) {
		/* The list's own head is in the kernel image. */
		if ((unsigned long)&mod->list < MODULES_VADDR)
			continue;
		if (within_module_core(ip - 1, mod))
			/* The module loader writes it plainly. */
			return BIT(data_race(mod->state)) &
			       (BIT(MODULE_STATE_LIVE) | BIT(MODULE_STATE_COMING));
	}
	return false;
}

/* @ip is a return address that the kernel's unwinder has accepted. */
union sdepot_rule sdepot_rule_learn(unsigned long ip)
{
	u32 home = sdepot_rule_home(ip);
	union sdepot_rule rule = {};

	lockdep_assert_once(!preemptible());
	/*
	 * The walk trusts every cached address, so never cache the graph tracer's
	 * trampoline. The kernel's unwinder returns that when it cannot find the original
	 * address.
	 */
	if (sdepot_graph_traced() || !lasts(ip))
		return rule;
	rule = derive(ip);
	/* Evict from each side in turn, so that two busy addresses settle side by side. */
	if (READ_ONCE(sdepot_rules[home]) &&
	    (!READ_ONCE(sdepot_rules[home ^ 1]) || this_cpu_inc_return(evictions) & 1))
		home ^= 1;
	WRITE_ONCE(sdepot_rules[home], rule.word);
	return rule;
}

/* Call this a grace period after @mod began to go, when lasts() no longer lets learners in. */
void sdepot_rules_forget(const struct module *mod)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sdepot_rules); i++) {
		union sdepot_rule rule = { READ_ONCE(sdepot_rules[i]) };

		if (within_module_core((long)rule.ip - 1, mod))
			WRITE_ONCE(sdepot_rules[i], 0);
	}
}

void __init sdepot_orc_init(void)
{
	size_t i;

	for (i = 0; i < PROBE_WORDS - NR_POINTERS; i++)
		probe_stack[i] = TAG + i * sizeof(long);
	for (; i < PROBE_WORDS; i++)
		probe_stack[i] = (unsigned long)&probe_stack[i - REACH];
}
