/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_BUDGET_H
#define _SDEPOT_BUDGET_H

#include <linux/atomic.h>
#include <linux/types.h>

struct sdepot_budget {
	atomic_long_t used;	/* as the allocator rounds it; never above @max */
	size_t max;
};

/* What stacks may still take. The rest waits for names, which cannot be put off. */
static inline size_t sdepot_budget_room(const struct sdepot_budget *budget)
{
	size_t limit = budget->max - budget->max / 8;
	size_t used = atomic_long_read(&budget->used);

	return used < limit ? limit - used : 0;
}

bool sdepot_budget_charge(struct sdepot_budget *budget, size_t size);
void sdepot_budget_refund(struct sdepot_budget *budget, size_t size);
void *sdepot_budget_zalloc(struct sdepot_budget *budget, size_t size, gfp_t gfp);

#endif /* _SDEPOT_BUDGET_H */
