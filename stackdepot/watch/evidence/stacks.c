// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/irq_work.h>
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

	/* This handler's frame is near the top of the interrupt stack, in its last page. */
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
							    IRQ_STACK_SIZE }, PFN_STALE);
	}
	cpus_read_unlock();
}
#else
static void flag_irq_stacks(struct memory *memory)
{
}
#endif

#define MAX_CALLERS 8

/*
 * The stack of a task that has ended waits for a grace period, or in a cache. Its vm_struct names
 * the same caller, and is in the same slab cache, as those of live tasks.
 */
struct stack_areas {
	unsigned long callers[MAX_CALLERS];
	unsigned int nr_callers;
	unsigned long cache;
	unsigned long first, stride;	/* where in a slab the objects are */
};

static bool has_caller(const struct stack_areas *areas, unsigned long addr)
{
	unsigned long caller = peek_word(addr + offsetof(struct vm_struct, caller));
	unsigned int i;

	for (i = 0; i < areas->nr_callers; i++)
		if (areas->callers[i] == caller)
			return true;
	return false;
}

static void learn_from(struct stack_areas *areas, const struct task_struct *task)
{
	unsigned long addr = (unsigned long)task_stack_vm_area(task);
	struct sdepot_range place = slab_object_around(addr);
	struct vm_struct area;

	/* The task may be ending, and have given its stack back. */
	if (!place.size || !peek(&area, addr) || area.addr != READ_ONCE(task->stack))
		return;
	if (areas->nr_callers < MAX_CALLERS && !has_caller(areas, addr))
		areas->callers[areas->nr_callers++] = (unsigned long)area.caller;
	/* Keep the smallest offset, since KFENCE puts an occasional object at an unusual one. */
	areas->first = areas->cache ? min(areas->first, addr - place.start) : addr - place.start;
	areas->cache = slab_cache_at(addr);
	areas->stride = place.size;
}

static void flag_stacks_in(struct memory *memory, struct slab_memo *memo, const struct stack_areas *areas,
			   struct page *page)
{
	struct sdepot_range slab = { (unsigned long)page_address(page), page_size(page) };
	struct vm_struct area;
	unsigned long addr;

	for (addr = slab.start + areas->first; range_has(slab, addr); addr += areas->stride) {
		if (!has_caller(areas, addr) || !peek(&area, addr) || area.nr_pages != THREAD_SIZE / PAGE_SIZE)
			continue;
		memo->slab = NULL;
		if (!slab_word_is_dead(memo, addr) &&
		    peek_word((unsigned long)area.pages) == (unsigned long)page_behind((unsigned long)area.addr))
			memory_flag(memory, (struct sdepot_range){ (unsigned long)area.addr, THREAD_SIZE }, PFN_STALE);
	}
}

/* Set PFN_STALE for the stacks of interrupts and of tasks, live or dead. */
void stacks_flag(struct memory *memory, struct slab_memo *memo)
{
	const struct task_struct *process, *task;
	struct stack_areas areas = {};
	unsigned long pfn, stack;

	flag_irq_stacks(memory);
	rcu_read_lock();
	for_each_process_thread(process, task) {
		stack = (unsigned long)READ_ONCE(task->stack);
		if (stack)
			memory_flag(memory, (struct sdepot_range){ stack, THREAD_SIZE }, PFN_STALE);
		learn_from(&areas, task);
	}
	rcu_read_unlock();
	for (pfn = memory->first_pfn; areas.cache && pfn < memory->end_pfn; pfn++) {
		struct page *page = pfn_to_online_page(pfn);

		if (!(pfn % 64))
			cond_resched();
		if (page && page == compound_head(page) && PageSlab(page) &&
		    slab_cache_at((unsigned long)page_address(page)) == areas.cache)
			flag_stacks_in(memory, memo, &areas, page);
	}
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
