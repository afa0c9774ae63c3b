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

static inline size_t sdepot_budget_used(const struct sdepot_budget *budget)
{
	return atomic_long_read(&budget->used);
}

/*
 * The bytes that new stacks may still take. An eighth is held back for kept names and
 * compaction.
 */
static inline size_t sdepot_budget_room(const struct sdepot_budget *budget)
{
	size_t limit = budget->max - budget->max / 8, used = sdepot_budget_used(budget);

	return used < limit ? limit - used : 0;
}

void *sdepot_zalloc(size_t size, gfp_t gfp);
size_t sdepot_cost(size_t size);
bool sdepot_budget_charge(struct sdepot_budget *budget, size_t size);
void sdepot_budget_refund(struct sdepot_budget *budget, size_t size);
void *sdepot_budget_zalloc(struct sdepot_budget *budget, size_t size, gfp_t gfp);
void sdepot_budget_free(struct sdepot_budget *budget, const void *mem, size_t size);

#endif /* _SDEPOT_BUDGET_H */
