/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_BUDGET_H
#define _SDEPOT_BUDGET_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/types.h>

/*
 * The caller's flags that we pass on. Its zone, cgroup and __GFP_NOFAIL apply only to its
 * own allocation.
 */
#define SDEPOT_GFP_PASSED_ON \
	(GFP_KERNEL | __GFP_HIGH | __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOLOCKDEP)

struct sdepot_budget {
	atomic_long_t used;	/* bytes, as the allocator rounds them; never above @max */
	size_t max;
};

#define SDEPOT_GROWTH_PIECES 4

/*
 * The allocations for one step of growth. They are planned and made with no lock, and then
 * charged and added under one. A size of 0 is no allocation.
 */
struct sdepot_growth {
	size_t size[SDEPOT_GROWTH_PIECES];
	void *mem[SDEPOT_GROWTH_PIECES];
	size_t overdraft;	/* how far it may reach into the part that is held back */
};

static inline size_t sdepot_budget_used(const struct sdepot_budget *budget)
{
	return atomic_long_read(&budget->used);
}

/* What new stacks may take. An eighth is held back for kept names and compaction. */
static inline size_t sdepot_budget_limit(const struct sdepot_budget *budget)
{
	return budget->max - budget->max / 8;
}

/* The bytes that new stacks may still take. */
static inline size_t sdepot_budget_room(const struct sdepot_budget *budget)
{
	size_t limit = sdepot_budget_limit(budget), used = sdepot_budget_used(budget);

	return used < limit ? limit - used : 0;
}

void *sdepot_zalloc(size_t size, gfp_t gfp);
size_t sdepot_cost(size_t size);
bool sdepot_budget_charge(struct sdepot_budget *budget, size_t size);
void sdepot_budget_refund(struct sdepot_budget *budget, size_t size);
void *sdepot_budget_zalloc(struct sdepot_budget *budget, size_t size, gfp_t gfp);
void sdepot_budget_free(struct sdepot_budget *budget, const void *mem, size_t size);

size_t sdepot_growth_cost(const struct sdepot_growth *growth);
bool sdepot_growth_alloc(struct sdepot_growth *growth, gfp_t gfp);
void sdepot_growth_free(const struct sdepot_growth *growth);
bool sdepot_growth_charge(struct sdepot_budget *budget, const struct sdepot_growth *growth);
void sdepot_growth_refund(struct sdepot_budget *budget, const struct sdepot_growth *growth);

#endif /* _SDEPOT_BUDGET_H */
