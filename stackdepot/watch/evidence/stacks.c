// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/irq_work.h>
#include <linux/magic.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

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

static void flag_if_dead_stack(void *memory, unsigned long key, size_t unused)
{
	if (key_kind(key) == KEY_DEAD_STACK && peek_word(key_address(key)) == STACK_END_MAGIC)
		memory_flag(memory, (struct sdepot_range){ key_address(key), THREAD_SIZE }, PFN_STACK);
}

/* Set PFN_STACK for the stacks of interrupts and of tasks, live or dead, and for nothing else. */
void stacks_flag(struct memory *memory, const struct watch *watch)
{
	const struct task_struct *process, *task;
	unsigned long pfn;

	for (pfn = memory->first_pfn; pfn < memory->end_pfn; pfn++) {
		*memory_state(memory, pfn) &= ~PFN_STACK;
		if (!(pfn % SZ_64K))
			cond_resched();
	}
	flag_irq_stacks(memory);
	sdepot_ledger_for_each(watch->ledger, flag_if_dead_stack, memory);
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
void stacks_for_each_live_part(stack_fn fn, void *data)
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
