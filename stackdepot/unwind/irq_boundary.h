/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interrupt boundary: the last frame that belongs to a softirq, hardirq or NMI, and
 * not to the code that it interrupted. filter_irq_stacks() cannot find it on x86, where it
 * cuts at page faults and misses NMIs. It misses softirqs everywhere, since their loop is
 * no longer in the section that it checks.
 */
#ifndef _SDEPOT_IRQ_BOUNDARY_H
#define _SDEPOT_IRQ_BOUNDARY_H

#include <linux/preempt.h>
#include <linux/ptrace.h>

struct sdepot_span {
	unsigned long start;
	unsigned long size;
};

/* The function that calls softirq handlers. Empty if it was not found. */
extern struct sdepot_span sdepot_softirq_loop;

void sdepot_irq_boundary_init(void);

/* The code whose frame ends a stack in the current context. Empty outside a softirq. */
static __always_inline struct sdepot_span sdepot_irq_boundary(void)
{
	return (struct sdepot_span){
		.start = sdepot_softirq_loop.start,
		.size = in_serving_softirq() ? sdepot_softirq_loop.size : 0,
	};
}

static __always_inline bool sdepot_in_span(struct sdepot_span span, unsigned long ip)
{
	return ip - span.start < span.size;
}

#ifdef CONFIG_X86
/* An exception that does not switch stacks saves its registers this close to the old sp. */
#define SDEPOT_SAME_STACK (2 * sizeof(struct pt_regs))

/* Whether @regs were saved by the hardirq or NMI that we are in, and not by a fault since. */
static __always_inline bool sdepot_regs_are_boundary(const struct pt_regs *regs)
{
	/* An NMI has a stack of its own. A breakpoint also counts as in_nmi(), but has none. */
	if (in_nmi() && (IS_ENABLED(CONFIG_X86_32) ||
			 READ_ONCE_NOCHECK(regs->sp) - (unsigned long)regs > SDEPOT_SAME_STACK))
		return true;
	/* A hardirq comes with interrupts on, and its handler keeps them off. */
	return hardirq_count() >> HARDIRQ_SHIFT > nmi_count() >> NMI_SHIFT &&
	       READ_ONCE_NOCHECK(regs->flags) & X86_EFLAGS_IF;
}
#endif

#endif /* _SDEPOT_IRQ_BOUNDARY_H */
