// SPDX-License-Identifier: GPL-2.0
/*
 * Free per-CPU memory keeps the pointers that it last held. The allocator's own maps are private,
 * so the hooks keep this list. It may lack a free range, but never has a byte that is in use.
 */
#include <linux/spinlock.h>

#include "vacated.h"

#define MAX_RANGES 512

static DEFINE_RAW_SPINLOCK(lock);
/* The scan reads this array too, so its unused slots are kept empty. */
static struct sdepot_range ranges[MAX_RANGES];
static unsigned int nr_ranges;

/* When the list is full, old ranges make room in turn. */
static void append(unsigned long start, unsigned long end)
{
	static unsigned int evicted;
	unsigned int slot = nr_ranges;

	if ((long)(end - start) <= 0)
		return;
	if (slot < MAX_RANGES)
		WRITE_ONCE(nr_ranges, slot + 1);
	else
		slot = evicted++ % MAX_RANGES;
	ranges[slot] = (struct sdepot_range){ start, end - start };
}

/* @range has been freed, and cannot yet have been handed out again. */
void vacated_add(struct sdepot_range range)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	append(range.start, range.start + range.size);
	raw_spin_unlock_irqrestore(&lock, flags);
}

/* @range has been allocated, and its owner has yet to write to it. */
void vacated_remove(struct sdepot_range range)
{
	unsigned long flags;
	unsigned int i;

	if (!READ_ONCE(nr_ranges))
		return;
	raw_spin_lock_irqsave(&lock, flags);
	for (i = nr_ranges; i--;) {
		struct sdepot_range old = ranges[i];

		if (!range_has(old, range.start) && !range_has(range, old.start))
			continue;
		WRITE_ONCE(nr_ranges, nr_ranges - 1);
		ranges[i] = ranges[nr_ranges];
		ranges[nr_ranges] = (struct sdepot_range){};
		append(old.start, range.start);
		append(range.start + range.size, old.start + old.size);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
}

/* For when allocations have gone unseen. */
void vacated_clear(void)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	WRITE_ONCE(nr_ranges, 0);
	memset(ranges, 0, sizeof(ranges));
	raw_spin_unlock_irqrestore(&lock, flags);
}

bool vacated_has(unsigned long addr)
{
	unsigned long flags;
	bool has = false;
	unsigned int i;

	raw_spin_lock_irqsave(&lock, flags);
	for (i = 0; i < nr_ranges && !has; i++)
		has = range_has(ranges[i], addr);
	raw_spin_unlock_irqrestore(&lock, flags);
	return has;
}

/* It is empty past the last. Ranges change places, so a walk may miss some. */
struct sdepot_range vacated_read(unsigned int i)
{
	struct sdepot_range range = {};
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	if (i < nr_ranges)
		range = ranges[i];
	raw_spin_unlock_irqrestore(&lock, flags);
	return range;
}
