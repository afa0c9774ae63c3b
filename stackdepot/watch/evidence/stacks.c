// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/irq_work.h>
#include <linux/kernel_stat.h>
#include <linux/magic.h>
#include <linux/memory_hotplug.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>

#include "../peek.h"
#include "stacks.h"

#ifdef IRQ_STACK_SIZE
/* The end of each CPU's interrupt stack as a page number, which no scan takes for a pointer. */
static DEFINE_PER_CPU(unsigned long, irq_stack_end);

static void note_irq_stack(struct irq_work *work)
{
	unsigned long frame = (unsigned long)__builtin_frame_address(0);

	/* So shallow a handler is in the top page. */
	if (!object_is_on_stack((void *)frame))
		this_cpu_write(irq_stack_end, PFN_UP(frame));
}

/* The kernel exports no way to its interrupt stacks but to be called on them. */
static long find_irq_stack(void *unused)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(note_irq_stack);

	irq_work_queue(&work);
	while (irq_work_is_busy(&work))
		cpu_relax();
	return 0;
}

static void flag_irq_stacks(struct memory *memory)
{
	int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu) {
		unsigned long *end = per_cpu_ptr(&irq_stack_end, cpu);

		if (!READ_ONCE(*end))
			work_on_cpu(cpu, find_irq_stack, NULL);
		if (READ_ONCE(*end))
			memory_flag(memory, (struct sdepot_range){ (*end << PAGE_SHIFT) - IRQ_STACK_SIZE,
							    IRQ_STACK_SIZE }, PFN_STACK);
	}
	cpus_read_unlock();
}
#else
static void flag_irq_stacks(struct memory *memory)
{
}
#endif

#define NEAR_KSTAT SZ_8K

/* If @addr looks like the vm_struct of a task's stack, return that stack, and else 0. */
static unsigned long stack_of(unsigned long addr)
{
	struct vm_struct area;

	return (long)addr < 0 && peek(&area, addr) && area.nr_pages == THREAD_SIZE / PAGE_SIZE &&
	       is_vmalloc_addr(area.addr) ? (unsigned long)area.addr : 0;
}

/* Each CPU keeps a few for reuse, in a variable that is not exported. It lies near one that is. */
static void flag_cached_stacks(struct memory *memory)
{
	unsigned long at, end, stack;
	int cpu;

	for_each_online_cpu(cpu) {
		end = (unsigned long)&per_cpu(kstat, cpu);
		for (at = end - NEAR_KSTAT; at < end; at += sizeof(long)) {
			stack = stack_of(peek_word(at));
			if (stack && (peek_word(stack) == STACK_END_MAGIC ||
				      stack_of(peek_word(stack + sizeof(struct rcu_head))) == stack))
				memory_flag(memory, (struct sdepot_range){ stack, THREAD_SIZE }, PFN_STACK);
		}
		cond_resched();
	}
}

/* One that waits for a grace period begins with an rcu_head and a pointer to its vm_struct. */
static void flag_dying_stacks(struct memory *memory)
{
	unsigned long pfn, stack;

	for (pfn = memory->first_pfn; pfn < memory->end_pfn; pfn++) {
		struct page *page = pfn_to_online_page(pfn);

		if (!(pfn % 1024))
			cond_resched();
		if (!page || *memory_state(memory, pfn) & PFN_SKIP || PageCompound(page) ||
		    page_ref_count(page) != 1 || PageSlab(page) || memory_use(page) != USE_KERNEL)
			continue;
		stack = stack_of(peek_word((unsigned long)page_address(page) + sizeof(struct rcu_head)));
		if (stack && page_behind(stack) == page)
			memory_flag(memory, (struct sdepot_range){ stack, THREAD_SIZE }, PFN_STACK);
	}
}

/* Set PFN_STACK for the stacks of interrupts and of tasks, live or dead, and for nothing else. */
void stacks_flag(struct memory *memory)
{
	const struct task_struct *process, *task;
	unsigned long pfn;

	for (pfn = memory->first_pfn; pfn < memory->end_pfn; pfn++) {
		*memory_state(memory, pfn) &= ~PFN_STACK;
		if (!(pfn % SZ_64K))
			cond_resched();
	}
	flag_irq_stacks(memory);
	if (IS_ENABLED(CONFIG_VMAP_STACK)) {
		flag_cached_stacks(memory);
		flag_dying_stacks(memory);
	}
	rcu_read_lock();
	for_each_process_thread(process, task)
		if (READ_ONCE(task->stack))
			memory_flag(memory, (struct sdepot_range){ (unsigned long)READ_ONCE(task->stack),
							    THREAD_SIZE }, PFN_STACK);
	rcu_read_unlock();
}

static bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return task == current;
#endif
}

/*
 * Call @fn for the stack of each task that is not on a CPU, from its stack pointer up, a page
 * of the direct map at a time. Under stop_machine() that is every task that can hold anything.
 */
void stacks_visit_live_parts(stack_fn fn, void *data)
{
	const struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		struct sdepot_range stack = { (unsigned long)READ_ONCE(task->stack), THREAD_SIZE };
		unsigned long at;

		if (!stack.start || is_on_cpu(task))
			continue;
		for (at = task_saved_sp(task); range_has(stack, at); at = (at | ~PAGE_MASK) + 1) {
			const void *alias = direct_alias(at);

			if (alias)
				fn(data, task, (struct sdepot_range){ (unsigned long)alias,
							       PAGE_SIZE - offset_in_page(at) });
		}
	}
	rcu_read_unlock();
}
