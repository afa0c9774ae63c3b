// SPDX-License-Identifier: GPL-2.0
/* Allocating and freeing a depot, and reading its statistics. */
#include <linux/err.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "memo.h"
#include "reserve.h"

struct sdepot *sdepot_alloc(size_t max_bytes)
{
	struct sdepot_budget budget = { .max = max_bytes };
	struct sdepot *depot = sdepot_budget_zalloc(&budget, sizeof(*depot), GFP_KERNEL);

	if (!depot)
		return NULL;
	depot->budget = budget;
	mutex_init(&depot->refill_lock);
	mutex_init(&depot->rewrite_lock);
	sdepot_void_memos(depot);
	depot->kept.budget = &depot->budget;
	depot->kept.lock = &depot->rewrite_lock;
	if (sdepot_table_init(&depot->table, &depot->budget, &depot->refill_lock,
			      &depot->rewrite_lock) ||
	    sdepot_reserve_init(depot)) {
		sdepot_free(depot);
		return NULL;
	}
	return depot;
}

/* No refill may be pending. */
void sdepot_free(struct sdepot *depot)
{
	struct sdepot_addrs *addrs;

	mutex_lock(&depot->rewrite_lock);
	sdepot_for_each_addrs(addrs, &depot->table.store)
		sdepot_kept_drop(&depot->kept, addrs);
	mutex_unlock(&depot->rewrite_lock);
	sdepot_table_free(&depot->table);
	kvfree(depot);
}

/**
 * sdepot_read_stats() - Read a depot's counters.
 * @depot: The depot.
 * @stats: Filled in. Each figure is exact, but they are not read at one instant.
 *
 * Context: Any.
 * Return: 0, or -EINVAL and all zeros for a NULL or error @depot.
 */
int sdepot_read_stats(struct sdepot *depot, struct sdepot_stats *stats)
{
	if (IS_ERR_OR_NULL(depot)) {
		*stats = (struct sdepot_stats){};
		return -EINVAL;
	}
#define COUNT(counter) ((unsigned long)atomic_long_read(counter))
	*stats = (struct sdepot_stats){
		.stacks		= sdepot_ids_count(&depot->table.ids),
		.bytes		= COUNT(&depot->budget.used),
		.max_bytes	= depot->budget.max,
		.dropped	= COUNT(&depot->counters[SDEPOT_DROPPED]),
		.truncated	= COUNT(&depot->counters[SDEPOT_TRUNCATED]),
		.duplicates	= COUNT(&depot->table.duplicates),
		.refills	= COUNT(&depot->counters[SDEPOT_REFILLS]),
		.unloaded	= COUNT(&depot->counters[SDEPOT_UNLOADED]),
		.names_lost	= COUNT(&depot->counters[SDEPOT_NAMES_LOST]),
		.unused		= sdepot_ids_unused(&depot->table.ids),
		.reclaimed	= COUNT(&depot->table.ids.reclaimed),
		.saturated	= COUNT(&depot->table.ids.saturated),
		.extra_puts	= COUNT(&depot->counters[SDEPOT_EXTRA_PUTS]),
	};
#undef COUNT
	return 0;
}
EXPORT_SYMBOL_GPL(sdepot_read_stats);
