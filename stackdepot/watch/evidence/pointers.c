// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "../peek.h"
#include "pointers.h"
#include "../slab/slab.h"
#include "statics.h"

#define TAG_BITS	7UL	/* the low bits of a pointer, in which trees and lists keep flags */
#define MAX_VARIABLE	64	/* bytes, with any padding */

/*
 * Call @fn for each word of @range that leads to an object, and return the sum of all words.
 * The range is in the direct map or the memory map, and is known to be RAM. This loop is where
 * a scan spends its time.
 */
unsigned long find_pointers(const struct objects *objects, struct sdepot_range range, pointer_fn fn,
			       void *data)
{
	const unsigned long *at = (void *)round_up(range.start, sizeof(long));
	const unsigned long *end = (void *)round_down(range.start + range.size, sizeof(long));
	const struct objects local = *objects;
	unsigned long value, sum = 0;
	struct object *target;

	pagefault_disable();
	for (; at < end; at++) {
		/* A page can be taken out of the direct map, as by KFENCE. */
		__get_kernel_nofault(&value, at, unsigned long, out);
		sum += value;
		if (likely(!objects_may_have(&local, value)))
			continue;
		target = objects_find(objects, value);
		if (target)
			fn(data, (unsigned long)at, value, target);
	}
out:
	pagefault_enable();
	return sum;
}

struct visit {
	const struct objects *objects;
	const struct memory *memory;
	pointer_fn fn;
	void *data;
};

static bool holds_pointers(const struct memory *memory, unsigned long addr)
{
	struct page *page;
	const u16 *state;

	if (!virt_addr_valid((void *)addr))
		return page_struct_at(addr);
	page = page_behind(addr);
	state = page ? memory_state(memory, page_to_pfn(page)) : NULL;
	/* Without vmemmap, struct pages are in pages that the scan otherwise skips. */
	if (state && *state & PFN_SKIP && !IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return PageReserved(page);
	return state && !(*state & (PFN_SKIP | PFN_STALE)) && memory_use(page) == USE_KERNEL;
}

static void visit_extent(void *data, struct object *object, struct sdepot_range range, bool has_content)
{
	const struct visit *visit = data;

	while (has_content && range.size) {
		struct sdepot_range part = { range.start,
				      min(range.size, PAGE_SIZE - offset_in_page(range.start)) };

		preempt_disable();
		if (holds_pointers(visit->memory, part.start))
			find_pointers(visit->objects, part, visit->fn, visit->data);
		preempt_enable();
		cond_resched();
		range.start += part.size;
		range.size -= part.size;
	}
}

/* As find_pointers(), for all the memory of @object. Sleeps. */
void find_pointers_in(const struct objects *objects, const struct memory *memory,
			 struct object *object, pointer_fn fn, void *data)
{
	object_visit_extents(objects, object, visit_extent,
			       &(struct visit){ objects, memory, fn, data });
}

static bool points_to(unsigned long where, unsigned long alias)
{
	return (unsigned long)direct_alias(peek_word(where)) == alias;
}

static bool is_vmap_area(unsigned long addr)
{
	struct vmap_area area;

	return peek(&area, addr) && (long)area.va_start < 0 && area.va_start < area.va_end &&
	       PAGE_ALIGNED(area.va_start | area.va_end) &&
	       points_to((unsigned long)&area.list.next->prev, addr + offsetof(struct vmap_area, list));
}

static bool is_vm_struct(unsigned long addr, unsigned long start)
{
	struct vm_struct area;

	return peek(&area, addr) && area.flags & VM_ALLOC && area.size && PAGE_ALIGNED(area.size) &&
	       peek_word((unsigned long)area.pages) == (unsigned long)page_behind(start);
}

/* The LRU and the deferred split queue point into an LRU folio, but hold no reference to it. */
static bool is_lru_link(unsigned long value, const struct object *target)
{
	unsigned long offset = value - object_address(target), in_page = offset % sizeof(struct page);

	return offset < sizeof(struct page) << key_order(target->key) && in_page > TAG_BITS &&
	       PageLRU((struct page *)(value - in_page));
}

/* An area that has been freed keeps its pointer to a vm_struct, whose place is soon reused. */
static bool is_of_freed_area(unsigned long where, unsigned long value)
{
	unsigned long area = where - offsetof(struct vmap_area, vm);

	return is_vmap_area(area) &&
	       peek_word(value + offsetof(struct vm_struct, addr)) != peek_word(area);
}

static bool is_in_task(unsigned long addr)
{
	return slab_cache_at(addr) == slab_cache_at((unsigned long)current);
}

/* In a list_head and in an hlist_node, the neighbour's other link leads back. */
static bool is_link(unsigned long where, unsigned long value)
{
	return points_to(value + sizeof(long), where) || points_to(value, where - sizeof(long));
}

/* The task has ended, and RCU has put the kernel's own reference. Someone else still has one. */
static bool is_kept_task(unsigned long task)
{
	unsigned int state;
	int usage;

	return is_in_task(task) &&
	       peek(&state, task + offsetof(struct task_struct, __state)) && state & TASK_DEAD &&
	       !peek_word(task + offsetof(struct task_struct, rcu.func)) &&
	       peek(&usage, task + offsetof(struct task_struct, usage)) && usage > 0;
}

/* A sleeping kernel thread's stack still names the task that it last took the CPU from. */
bool pointer_on_stack_is_stale(const struct task_struct *owner, const struct object *target)
{
	return owner->flags & PF_KTHREAD && key_kind(target->key) == KEY_SLAB &&
	       is_kept_task(object_address(target));
}

/*
 * Locks and other tasks remember a task long after it has ended, with no reference. Only a list,
 * or an untagged pointer from something that is not a task, can own one.
 */
static bool only_remembers_task(unsigned long where, unsigned long value, unsigned long task)
{
	return is_kept_task(task) && !is_link(where, value) && (value != task || is_in_task(where));
}

/*
 * Whether this word holds nothing: it is an allocator's own, which stays whoever else has
 * a pointer, or it could not be used to free @target.
 */
bool pointer_is_bookkeeping(unsigned long where, unsigned long value, const struct object *target)
{
	unsigned long offset = value - object_address(target);

	switch (key_kind(target->key)) {
	case KEY_PAGES:
		return is_lru_link(value, target) || slab_is_old_free_list(where, value);
	case KEY_SLAB:
		return slab_is_old_free_list(where, value) ||
		       only_remembers_task(where, value, object_address(target)) ||
		       (!offset && target->size <= 2 * sizeof(struct vm_struct) &&
			is_of_freed_area(where, value));
	case KEY_PERCPU:
		/* Some kernels' per-CPU addresses start at 0, so small integers look like them. */
		return value <= U32_MAX && offset > TAG_BITS;
	default:
		/* vmalloc's own pointers, which include the va_end of the preceding area. */
		return offset >= target->size ||
		       (!offset && (is_vm_struct(where - offsetof(struct vm_struct, addr), value) ||
				    is_vmap_area(where - offsetof(struct vmap_area, va_start)) ||
				    is_vmap_area(where - offsetof(struct vmap_area, va_end))));
	}
}

bool pointer_is_direct(unsigned long value, const struct object *target)
{
	unsigned long start = object_address(target);

	return (value & ~TAG_BITS) == start ||
	       (key_kind(target->key) == KEY_PAGES &&
		value == (unsigned long)page_address((struct page *)start));
}

static bool is_variable(struct memory *memory, unsigned long where)
{
	unsigned long addr = memory_static_address(memory, where);
	const struct module *mod, *owner = NULL;
	struct sdepot_range variable;

	if (!addr)
		return false;
	rcu_read_lock();
	sdepot_for_each_module(mod)
		if (READ_ONCE(mod->state) == MODULE_STATE_LIVE && within_module_core(addr, mod))
			owner = mod;
	variable = statics_variable_around(addr, owner);
	rcu_read_unlock();
	return variable.start == addr && variable.size <= MAX_VARIABLE;
}

/* Classify the pointer at @where, which must not be on a task's stack. */
enum hold pointer_hold(struct memory *memory, unsigned long where, unsigned long value,
		       const struct object *target)
{
	if (is_link(where, value))
		return HOLD_LINK;
	/* The struct page of a slab names its cache, and does not keep the cache for anyone. */
	if (!pointer_is_direct(value, target) || !virt_addr_valid((void *)where))
		return HOLD_INTERIOR;
	return is_variable(memory, where) ? HOLD_VARIABLE : HOLD_DIRECT;
}
