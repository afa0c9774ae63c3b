// SPDX-License-Identifier: GPL-2.0
/* Allocation, and the count of a depot's bytes. Memory is charged before the depot keeps it. */
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "budget.h"

/* @gfp must allow blocking. The memory costs sdepot_cost(@size); free it with kvfree(). */
void *sdepot_zalloc(size_t size, gfp_t gfp)
{
	bool restricted = (gfp & (GFP_KERNEL | __GFP_NOLOCKDEP)) != GFP_KERNEL;
	/* vmalloc() gets page tables with GFP_KERNEL, whatever it is told. */
	unsigned int scope = restricted ? memalloc_noio_save() : 0;
	void *mem;

	gfp |= __GFP_ZERO | __GFP_NOWARN;
	/* kvmalloc() would round a packed block back up to a power of two. */
	if (size <= PAGE_SIZE || is_power_of_2(size))
		mem = kvmalloc(size, gfp);
	else
		mem = __vmalloc(size, gfp & ~__GFP_NOMEMALLOC);	/* vmalloc warns of that flag */
	if (restricted)
		memalloc_noio_restore(scope);
	return mem;
}

size_t sdepot_cost(size_t size)
{
	return size <= PAGE_SIZE ? kmalloc_size_roundup(size) : PAGE_ALIGN(size);
}

static bool charge(struct sdepot_budget *budget, size_t cost, size_t limit)
{
	long used = atomic_long_read(&budget->used);

	do {
		if (cost > limit || used > limit - cost)
			return false;
	} while (!atomic_long_try_cmpxchg(&budget->used, &used, used + cost));
	return true;
}

bool sdepot_budget_charge(struct sdepot_budget *budget, size_t size)
{
	return charge(budget, sdepot_cost(size), budget->max);
}

void sdepot_budget_refund(struct sdepot_budget *budget, size_t size)
{
	atomic_long_sub(sdepot_cost(size), &budget->used);
}

void *sdepot_budget_zalloc(struct sdepot_budget *budget, size_t size, gfp_t gfp)
{
	void *mem;

	if (!sdepot_budget_charge(budget, size))
		return NULL;
	mem = sdepot_zalloc(size, gfp);
	if (!mem)
		sdepot_budget_refund(budget, size);
	return mem;
}

void sdepot_budget_free(struct sdepot_budget *budget, const void *mem, size_t size)
{
	kvfree(mem);
	sdepot_budget_refund(budget, size);
}

size_t sdepot_growth_cost(const struct sdepot_growth *growth)
{
	size_t cost = 0, i;

	for (i = 0; i < SDEPOT_GROWTH_PIECES; i++)
		cost += sdepot_cost(growth->size[i]);
	return cost;
}

void sdepot_growth_free(const struct sdepot_growth *growth)
{
	size_t i;

	for (i = 0; i < SDEPOT_GROWTH_PIECES; i++)
		kvfree(growth->mem[i]);
}

/* Make all the planned allocations, zeroed, or none of them. */
bool sdepot_growth_alloc(struct sdepot_growth *growth, gfp_t gfp)
{
	size_t i;

	for (i = 0; i < SDEPOT_GROWTH_PIECES; i++) {
		if (!growth->size[i])
			continue;
		growth->mem[i] = sdepot_zalloc(growth->size[i], gfp);
		if (!growth->mem[i]) {
			sdepot_growth_free(growth);
			return false;
		}
	}
	return true;
}

bool sdepot_growth_charge(struct sdepot_budget *budget, const struct sdepot_growth *growth)
{
	size_t limit = sdepot_budget_limit(budget);

	return charge(budget, sdepot_growth_cost(growth),
		      limit + min(growth->overdraft, budget->max - limit));
}

void sdepot_growth_refund(struct sdepot_budget *budget, const struct sdepot_growth *growth)
{
	atomic_long_sub(sdepot_growth_cost(growth), &budget->used);
}
