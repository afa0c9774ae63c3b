// SPDX-License-Identifier: GPL-2.0
/* The count of a depot's bytes. Memory is charged before the depot keeps it. */
#include <linux/slab.h>

#include "budget.h"

bool sdepot_budget_charge(struct sdepot_budget *budget, size_t size)
{
	long used = atomic_long_read(&budget->used);

	size = kmalloc_size_roundup(size);
	do {
		if (size > budget->max - used)
			return false;
	} while (!atomic_long_try_cmpxchg(&budget->used, &used, used + size));
	return true;
}

void sdepot_budget_refund(struct sdepot_budget *budget, size_t size)
{
	atomic_long_sub(kmalloc_size_roundup(size), &budget->used);
}

void *sdepot_budget_zalloc(struct sdepot_budget *budget, size_t size, gfp_t gfp)
{
	void *mem;

	if (!sdepot_budget_charge(budget, size))
		return NULL;
	mem = kvzalloc(size, gfp);
	if (!mem)
		sdepot_budget_refund(budget, size);
	return mem;
}
