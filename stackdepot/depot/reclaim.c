// SPDX-License-Identifier: GPL-2.0
/* Giving memory back: a pass evicts the unused stacks, shrinks the table and packs the rest. */
#include <linux/err.h>
#include <linux/export.h>
#include <linux/sched.h>

#include "compact.h"
#include "memo.h"
#include "reclaim.h"

/* A pass visits every stack, so run one only if it can evict or pack 1/32 of them. */
#define WORTHWHILE	32
#define TYPICAL_RECORD	32	/* bytes */

/* About how many stacks a pass would evict or pack, or 0 if it is not worth making. */
unsigned long sdepot_reclaimable(const struct sdepot *depot)
{
	const struct sdepot_table *table = &depot->table;
	unsigned long work = sdepot_ids_unused(&table->ids) +
			     atomic_long_read(&table->store.loose) / TYPICAL_RECORD;

	return work >= sdepot_ids_count(&table->ids) / WORTHWHILE ? work : 0;
}

static bool evict_unused(struct sdepot_table *table)
{
	u32 end = sdepot_ids_end(&table->ids), n;
	bool any = false;

	for (n = 0; n < end; n++) {
		const struct sdepot_slot *slot = sdepot_slot_if_any(&table->ids, n);

		if (slot && (atomic_read_acquire(&slot->state) & table->ids.mask) == SDEPOT_UNUSED &&
		    sdepot_table_evict(table, n)) {
			struct sdepot_stack stack = sdepot_stack_in(table, slot);

			stack.block->garbage +=
				sdepot_record_len(stack.record->nr, 0) * sizeof(u16);
			stack.addrs->evicted = true;
			any = true;
		}
		if (!(n % 64))
			cond_resched();
	}
	return any;
}

/*
 * Only what takes no more writes can give its garbage back. So replace the open block if it has
 * much, and its address table too if that is mostly dead.
 */
static void renew_open_block(struct sdepot *depot, gfp_t gfp)
{
	struct sdepot_store *store = &depot->table.store;
	const struct sdepot_block *open = rcu_dereference_raw(store->open);
	bool dead_addrs = sdepot_addrs_live(open->addrs) < sdepot_addrs_count(open->addrs) / 2;
	struct sdepot_growth growth;
	bool added = false;

	if (!dead_addrs && open->garbage * 8 <= sdepot_block_used(open))
		return;
	sdepot_store_plan_renewal(store, &growth, dead_addrs);
	if (!sdepot_growth_charge(&depot->budget, &growth))
		return;
	if (sdepot_growth_alloc(&growth, gfp)) {
		mutex_lock(&depot->refill_lock);
		added = sdepot_store_extend(store, &growth, true);
		mutex_unlock(&depot->refill_lock);
		if (!added)
			sdepot_growth_free(&growth);
	}
	if (!added)
		sdepot_growth_refund(&depot->budget, &growth);
}

/* Set this before the pass lowers sdepot_reclaimable(), and clear it once the memory is freed. */
static void set_compacting(struct sdepot *depot, bool compacting)
{
	lockdep_assert_held(&depot->rewrite_lock);
	/* Both pair with may_free(). */
	smp_store_release(&depot->compacting, compacting);
	smp_wmb(); /* the flag before the counters */
}

/* Make one pass. Return -ENOMEM if the kernel had no memory for part of it. */
int sdepot_reclaim(struct sdepot *depot, gfp_t gfp)
{
	size_t released;
	int err;

	lockdep_assert_held(&depot->rewrite_lock);
	gfp &= ~(__GFP_FS | __GFP_IO);
	set_compacting(depot, true);
	if (evict_unused(&depot->table)) {
		sdepot_void_memos(depot);
		sdepot_table_shrink(&depot->table, &depot->budget);
		/* Compact first, to free budget for a new open block. */
		sdepot_compact(depot, gfp, &released);
		renew_open_block(depot, gfp);
	}
	err = sdepot_compact(depot, gfp, &released);
	set_compacting(depot, false);
	return err;
}

/**
 * sdepot_pack() - Pack every block that takes no more writes.
 * @depot: The depot. NULL or an error is ignored.
 *
 * No id changes and no stack is evicted. A depot also packs itself near its budget, and
 * when the kernel is short of memory.
 *
 * Context: Sleeps.
 * Return: The bytes given back to the kernel.
 */
size_t sdepot_pack(struct sdepot *depot)
{
	size_t released;

	if (IS_ERR_OR_NULL(depot))
		return 0;
	mutex_lock(&depot->rewrite_lock);
	set_compacting(depot, true);
	sdepot_compact(depot, GFP_NOIO, &released);
	set_compacting(depot, false);
	mutex_unlock(&depot->rewrite_lock);
	return released;
}
EXPORT_SYMBOL_GPL(sdepot_pack);
