// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "../peek.h"
#include "pointers.h"
#include "../slab/slab.h"

#define TAG_BITS	7UL	/* the low bits of a pointer, in which trees and lists keep flags */
#define MAX_VARIABLE	64	/* bytes to the next symbol, padding included */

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
	return state && !(*state & (PFN_SKIP | PFN_STACK)) && memory_use(page) == USE_KERNEL;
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

static bool is_lru_link(unsigned long value, const struct object *target)
{
	unsigned long offset = value - object_address(target);

	return offset < sizeof(struct page) << key_order(target->key) &&
	       offset % sizeof(struct page) == offsetof(struct page, lru) &&
	       PageLRU((struct page *)(value - offsetof(struct page, lru)));
}

/* An area that has been freed keeps its pointer to a vm_struct, whose place is soon reused. */
static bool is_of_freed_area(unsigned long where, unsigned long value)
{
	unsigned long area = where - offsetof(struct vmap_area, vm);

	return is_vmap_area(area) &&
	       peek_word(value + offsetof(struct vm_struct, addr)) != peek_word(area);
}

/* kfree_rcu() gathers pointers in pages, which it reuses without wiping them. */
#ifdef SDEPOT_HAS_OLD_RCU_BATCH
static bool is_page_or_null(unsigned long word)
{
	return !word || (PAGE_ALIGNED(word) && virt_addr_valid((void *)word));
}

/*
 * Such a page begins with a count, or while it is spare with a link, and then has a link. That
 * is too plain a shape, so some of its records must also point to objects that are free.
 */
static bool is_in_rcu_batch(unsigned long where)
{
	static struct slab_memo memo;	/* one scan at a time may exist */
	unsigned long start = where & PAGE_MASK, at = start + 2 * sizeof(long), count, record;
	int nr_free = 0;

	if (where < at || !virt_addr_valid((void *)where) || PageSlab(virt_to_head_page((void *)where)))
		return false;
	count = peek_word(start);
	if (!is_page_or_null(peek_word(start + sizeof(long))) ||
	    !(is_page_or_null(count) || count <= (where - at) / sizeof(long)))
		return false;
	for (memo.slab = NULL; at < start + PAGE_SIZE && (at <= where || nr_free < 2); at += sizeof(long)) {
		record = peek_word(at);
		if (!virt_addr_valid((void *)record))
			break;
		nr_free += nr_free < 2 && slab_word_is_dead(&memo, record);
	}
	return at > where && nr_free == 2;
}
#else
struct rcu_batch {
	struct list_head list;
	long grace_periods[2];
	unsigned long nr_records;
};

static bool is_grace_period(long number)
{
	return number > -(long)SZ_4K && number < INT_MAX;
}

/* Only while such a page is on a list do its first records count. */
static bool is_in_rcu_batch(unsigned long where)
{
	unsigned long start = where & PAGE_MASK, at = start + sizeof(struct rcu_batch);
	struct rcu_batch batch;

	if (where < at || !virt_addr_valid((void *)where) || PageSlab(virt_to_head_page((void *)where)) ||
	    !peek(&batch, start) || (long)batch.list.prev >= 0 || !is_grace_period(batch.grace_periods[0]) ||
	    !is_grace_period(batch.grace_periods[1]) ||
	    batch.nr_records - 1 >= (PAGE_SIZE - sizeof(batch)) / sizeof(long))
		return false;
	if (where < at + batch.nr_records * sizeof(long) && points_to((unsigned long)batch.list.prev, start))
		return false;
	while (at < where && (long)peek_word(at) < 0)
		at += sizeof(long);
	return at == where;
}
#endif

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
		return slab_is_old_free_list(where, value) || (!offset && is_in_rcu_batch(where)) ||
		       (!offset && target->size <= 2 * sizeof(struct vm_struct) &&
			is_of_freed_area(where, value));
	case KEY_PERCPU:
		/* Some kernels count these from 0, so that many a number looks like one. */
		return value <= U32_MAX && offset > TAG_BITS;
	default:
		/* The area before this one ends where this one starts. */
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

/* In a list_head and in an hlist_node, the neighbour's other link leads back. */
static bool is_link(unsigned long where, unsigned long value)
{
	return points_to(value + sizeof(long), where) || points_to(value, where - sizeof(long));
}

/* kallsyms knows only how far the next symbol is, and a module's last has none after it. */
static bool is_modules_variable(unsigned long addr)
{
	const struct module *mod;
	bool found = false;
	unsigned int i;

	rcu_read_lock();
	sdepot_for_each_module(mod) {
		const struct mod_kallsyms *table = &mod->core_kallsyms;

		if (READ_ONCE(mod->state) != MODULE_STATE_LIVE || !within_module_core(addr, mod))
			continue;
		for (i = 0; i < table->num_symtab; i++)
			found |= table->symtab[i].st_value == addr &&
				 table->symtab[i].st_size - 1 < MAX_VARIABLE;
	}
	rcu_read_unlock();
	return found;
}

static bool is_variable(struct memory *memory, unsigned long where)
{
	unsigned long addr = memory_static_address(memory, where), size;
	char name[KSYM_SYMBOL_LEN];

	if (!addr)
		return false;
	sprint_symbol(name, addr);
	return sscanf(strchrnul(name, '+'), "+0x0/%lx", &size) == 1 &&
	       (size <= MAX_VARIABLE || is_modules_variable(addr));
}

/* For a pointer that is not on a stack. */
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
