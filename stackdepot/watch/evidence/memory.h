/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's pages: which ones a scan reads, and what it remembers of each. */
#ifndef _SDEPOT_WATCH_EVIDENCE_MEMORY_H
#define _SDEPOT_WATCH_EVIDENCE_MEMORY_H

#include <linux/xarray.h>

#include "../compat.h"

enum pfn_flag {
	PFN_SKIP	= 0x8000,	/* never read: not RAM, or the scan's own, or the memory map */
	PFN_STALE	= 0x4000,	/* a stack or kfree_rcu() page, with stale pointers */
	PFN_BUSY	= 0x2000,	/* a pointer is likely to move in or out of it */
	PFN_CHECKSUM	= 0x1fff,	/* of its words, when they were last read */
};

enum page_use {
	USE_NONE,
	USE_OPAQUE,	/* user memory, page cache or a page table: only its struct page counts */
	USE_KERNEL,
};

struct memory {
	unsigned long first_pfn, end_pfn;
	u16 *state;		/* enum pfn_flag, for each pfn */
	struct xarray statics;	/* by pfn: the address of a page of a module's data */
	struct xarray vacated;	/* by pfn: the per-CPU address of a page with free parts */
};

static inline u16 *memory_state(const struct memory *memory, unsigned long pfn)
{
	return pfn >= memory->first_pfn && pfn < memory->end_pfn ?
		       &memory->state[pfn - memory->first_pfn] : NULL;
}

int memory_open(struct memory *memory);
void memory_close(struct memory *memory);
void memory_flag(struct memory *memory, struct sdepot_range range, enum pfn_flag flag);
void memory_unflag_all(struct memory *memory, enum pfn_flag flag);
void memory_find_vacated(struct memory *memory);
bool memory_is_vacated(struct memory *memory, unsigned long alias);
enum page_use memory_use(struct page *page);
unsigned long memory_static_address(struct memory *memory, unsigned long alias);

#endif /* _SDEPOT_WATCH_EVIDENCE_MEMORY_H */
