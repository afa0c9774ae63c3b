// SPDX-License-Identifier: GPL-2.0
#include <linux/ioport.h>
#include <linux/memory_hotplug.h>
#include <linux/mmzone.h>
#include <linux/sched/task.h>
#include <linux/vmalloc.h>

#include "../peek.h"
#include "../vacated.h"
#include "memory.h"

#define LARGEST_ORDER 12	/* of any block that is not compound */

static void flag_pfn(struct memory *memory, unsigned long pfn, enum pfn_flag flag)
{
	u16 *state = memory_state(memory, pfn);

	if (state)
		*state |= flag;
}

/* Set @flag for each page of RAM behind @range. */
void memory_flag(struct memory *memory, struct sdepot_range range, enum pfn_flag flag)
{
	unsigned long addr;

	for (addr = range.start & PAGE_MASK; addr < range.start + range.size; addr += PAGE_SIZE) {
		const struct page *page = page_behind(addr);

		if (page)
			flag_pfn(memory, page_to_pfn(page), flag);
	}
}

void memory_unflag_all(struct memory *memory, enum pfn_flag flag)
{
	unsigned long pfn;

	for (pfn = memory->first_pfn; pfn < memory->end_pfn; pfn++) {
		*memory_state(memory, pfn) &= ~flag;
		if (!(pfn % SZ_64K))
			cond_resched();
	}
}

/* The pfn of the page that @page itself lies in. */
static unsigned long pfn_behind_struct(const struct page *page)
{
	if (!IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return PHYS_PFN(__pa(page));
#ifdef CONFIG_X86
	return PHYS_PFN(slow_virt_to_phys((void *)page));
#else
	return vmalloc_to_pfn(page);
#endif
}

/* The kernel's text and constants are older than any watch, and full of look-alikes. */
static bool is_read_only(const struct page *page)
{
#ifdef CONFIG_X86
	unsigned int level;
	const pte_t *pte = lookup_address((unsigned long)page_address(page), &level);

	return !pte || !(pte_flags(*pte) & _PAGE_RW);
#else
	return false;
#endif
}

/*
 * A struct page is read along with its page, since that of a free page holds nothing. A reserved
 * page can be a hole, or the firmware's.
 */
static void skip_what_is_no_heap(struct memory *memory)
{
	unsigned long pfn;

	for (pfn = memory->first_pfn; pfn < memory->end_pfn; pfn++) {
		struct page *page;

		if (!(pfn % 1024))
			cond_resched();
		page = pfn_to_online_page(pfn);
		if (!page)
			continue;
		if (offset_in_page(page) < sizeof(*page) || pfn == memory->first_pfn)
			flag_pfn(memory, pfn_behind_struct(page), PFN_SKIP);
		if (PageReserved(page) && (!page_is_ram(pfn) || is_read_only(page)))
			flag_pfn(memory, pfn, PFN_SKIP);
	}
}

static void note_module(struct memory *memory, const struct module *mod)
{
	unsigned long addr;
	unsigned int i;

	for (i = 1; i < MODULE_REGIONS; i++) {
		struct sdepot_range data = module_region(mod, i);

		for (addr = data.start; range_has(data, addr); addr += PAGE_SIZE) {
			const struct page *page = page_behind(addr);

			/* If this fails, a holder there only goes without a name. */
			if (page)
				xa_store(&memory->statics, page_to_pfn(page),
					 xa_mk_value(addr >> PAGE_SHIFT), GFP_NOWAIT | __GFP_NOWARN);
		}
		memory_flag(memory, data, PFN_BUSY);
	}
}

static void note_modules(struct memory *memory)
{
	const struct module *mod;

	rcu_read_lock();
	sdepot_for_each_module(mod)
		if (READ_ONCE(mod->state) == MODULE_STATE_LIVE)
			note_module(memory, mod);
	rcu_read_unlock();
}

int memory_open(struct memory *memory)
{
	size_t size;
	int node;

	*memory = (struct memory){ .first_pfn = ULONG_MAX };
	xa_init(&memory->statics);
	xa_init(&memory->vacated);
	for_each_online_node(node) {
		if (!node_spanned_pages(node))
			continue;
		memory->first_pfn = min(memory->first_pfn, node_start_pfn(node));
		memory->end_pfn = max(memory->end_pfn, node_end_pfn(node));
	}
	size = (memory->end_pfn - memory->first_pfn) * sizeof(*memory->state);
	memory->state = vzalloc(size);
	if (!memory->state)
		return -ENOMEM;
	memory_flag(memory, (struct sdepot_range){ (unsigned long)memory->state, size }, PFN_SKIP);
	skip_what_is_no_heap(memory);
	note_modules(memory);
	return 0;
}

/* Safe to call after memory_open() has failed. */
void memory_close(struct memory *memory)
{
	xa_destroy(&memory->statics);
	xa_destroy(&memory->vacated);
	vfree(memory->state);
}

/*
 * Find the pages behind free per-CPU memory. Call this before each pass, since the per-CPU
 * allocator frees its empty pages. Sleeps.
 */
void memory_find_vacated(struct memory *memory)
{
	struct sdepot_range range;
	const struct page *page;
	unsigned long addr;
	unsigned int i;
	int cpu;

	xa_destroy(&memory->vacated);
	for (i = 0; (range = vacated_read(i)).size; i++, cond_resched()) {
		for (addr = range.start; range_has(range, addr); addr = (addr | ~PAGE_MASK) + 1) {
			for_each_possible_cpu(cpu) {
				page = page_behind(addr + per_cpu_offset(cpu));
				if (page)
					xa_store(&memory->vacated, page_to_pfn(page),
						 xa_mk_value(addr >> PAGE_SHIFT), GFP_KERNEL);
			}
		}
	}
}

/* Whether @alias is in per-CPU memory that has been freed. */
bool memory_is_vacated(struct memory *memory, unsigned long alias)
{
	void *entry = virt_addr_valid((void *)alias) ? xa_load(&memory->vacated, PHYS_PFN(__pa(alias))) : NULL;

	return entry && vacated_has(xa_to_value(entry) << PAGE_SHIFT | offset_in_page(alias));
}

static bool is_on_a_list(const struct page *page)
{
	unsigned long next = (unsigned long)READ_ONCE(page->lru.next);

	return next != (unsigned long)&page->lru &&
	       peek_word(next + offsetof(struct list_head, prev)) == (unsigned long)&page->lru;
}

/*
 * Only the first page of a block has a count, or a place on a free list. It is the nearest such
 * page among those that @page could be aligned to.
 */
static bool is_free(struct page *page)
{
	unsigned long pfn = page_to_pfn(page);
	int order;

	for (order = 0; order <= LARGEST_ORDER && page; order++) {
		if (page_ref_count(page) || PageSlab(page) || PageLargeKmalloc(page))
			return false;
		if (PageBuddy(page) || is_on_a_list(page))
			return true;
		page = pfn_to_online_page(round_down(pfn, BIT(order + 1)));
	}
	return false;
}

/* @page is not locked or referenced, so the answer can be out of date. */
enum page_use memory_use(struct page *page)
{
	struct folio *folio = page_folio(page);

	if (PageSlab(&folio->page) || PageLargeKmalloc(&folio->page))
		return USE_KERNEL;
	if (!folio_ref_count(folio) && (is_free_buddy_page(page) || is_free(&folio->page)))
		return USE_NONE;
	if (folio_test_lru(folio) || folio_test_swapbacked(folio) || folio_test_unevictable(folio) ||
	    folio_test_hugetlb(folio) || PageTable(&folio->page) || !page_is_readable(page))
		return USE_OPAQUE;
	return USE_KERNEL;
}

/* If @alias is static data of the kernel or a module, the address that its symbol has. Else 0. */
unsigned long memory_static_address(struct memory *memory, unsigned long alias)
{
	const struct page *page = virt_addr_valid((void *)alias) ? page_behind(alias) : NULL;
	void *entry = page ? xa_load(&memory->statics, page_to_pfn(page)) : NULL;

	if (entry)
		return xa_to_value(entry) << PAGE_SHIFT | offset_in_page(alias);
	if (!page || !PageReserved((struct page *)page))
		return 0;
	/* The kernel image is contiguous. For an @alias outside it, the result has no symbol. */
	return (unsigned long)&init_task + (alias - (unsigned long)lm_alias(&init_task));
}
