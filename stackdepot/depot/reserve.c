// SPDX-License-Identifier: GPL-2.0
/*
 * The reserve is the free slots and block space that saves draw on; an insert never
 * allocates. When it runs low, a save that may block refills it on the spot, and any other
 * save leaves that to a worker. At the budget, refilling means reclaiming.
 */
#include <linux/sched.h>
#include <linux/slab.h>

#include "reclaim.h"
#include "reserve.h"
#include "workqueue.h"

enum part { STORE, SLOTS, NR_PARTS };

static bool is_low(const struct sdepot *depot, enum part part)
{
	u32 i;

	if (part == STORE)
		return sdepot_store_low(&depot->table.store);
	for (i = 0; i < SDEPOT_PARTITIONS; i++)
		if (sdepot_ids_low(&depot->table.ids, i))
			return true;
	return false;
}

/* The bytes to grow @part by, or 0 if the budget allows none. */
static size_t next_size(const struct sdepot *depot, enum part part)
{
	const struct sdepot_ids *ids = &depot->table.ids;

	if (part == STORE)
		return sdepot_store_next_size(&depot->table.store, &depot->budget);
	if (sdepot_budget_room(&depot->budget) < sizeof(struct sdepot_chunk) ||
	    sdepot_ids_nr_slots(ids) > ids->mask)
		return 0;
	return sizeof(struct sdepot_chunk);
}

/* Whether reclaim can free memory: a pass is worth making, or one is under way. */
static bool may_free(struct sdepot *depot)
{
	if (sdepot_reclaimable(depot))
		return true;
	/* Both pair with set_compacting(). */
	smp_rmb();
	return smp_load_acquire(&depot->compacting); /* if clear, we see what it freed */
}

/* Read the budget again last, since a pass may have ended between the first two tests. */
static bool may_grow(struct sdepot *depot, enum part part)
{
	return next_size(depot, part) || may_free(depot) || next_size(depot, part);
}

/* Whether a refill would add anything that a new stack with @hash draws on. */
bool sdepot_reserve_low(struct sdepot *depot, u32 hash)
{
	return (sdepot_store_low(&depot->table.store) && may_grow(depot, STORE)) ||
	       (sdepot_ids_low(&depot->table.ids, hash) && may_grow(depot, SLOTS));
}

/* Whether any one stack would fit now. */
bool sdepot_reserve_has_room(const struct sdepot *depot)
{
	return sdepot_store_has_room(&depot->table.store) &&
	       sdepot_ids_nr_free(&depot->table.ids) > 0;
}

/* Add @mem to @part, unless another task refilled it first. Return whether @mem was added. */
static bool extend(struct sdepot *depot, enum part part, void *mem, size_t size)
{
	struct sdepot_table *table = &depot->table;
	bool take;

	mutex_lock(&depot->refill_lock);
	take = is_low(depot, part) && next_size(depot, part) >= size &&
	       sdepot_budget_charge(&depot->budget, size);
	if (take) {
		if (part == STORE) {
			sdepot_store_extend(&table->store, mem, size, false);
		} else {
			sdepot_ids_extend(&table->ids, mem);
			sdepot_table_resize(table, table->ids.nr_slots);
		}
		sdepot_count(depot, SDEPOT_REFILLS);
	}
	mutex_unlock(&depot->refill_lock);
	return take;
}

/* Make a reclaim pass, or wait for one. Return false if that could deadlock or lacked memory. */
static bool make_room(struct sdepot *depot, gfp_t gfp)
{
	int err = 0;

	/* In memory reclaim, only try the lock: its holder's allocation may have led here. */
	if (!(current->flags & PF_MEMALLOC))
		mutex_lock(&depot->rewrite_lock);
	else if (!mutex_trylock(&depot->rewrite_lock))
		return false;
	if (sdepot_reclaimable(depot))
		err = sdepot_reclaim(depot, gfp);
	mutex_unlock(&depot->rewrite_lock);
	return !err;
}

static bool refill_part(struct sdepot *depot, enum part part, gfp_t gfp)
{
	while (is_low(depot, part) && may_grow(depot, part)) {
		size_t size = next_size(depot, part);
		void *mem;

		if (!size) {
			if (!make_room(depot, gfp))
				return false;
			continue;
		}
		mem = sdepot_zalloc(size, gfp);
		if (!mem)
			return false;
		if (!extend(depot, part, mem, size))
			kvfree(mem);
	}
	return true;
}

/*
 * Fill the reserve as far as the budget allows. Sleeps. Return the flags for the save's
 * next try: @gfp, or if the kernel is out of memory 0, so that it uses what is left.
 */
gfp_t sdepot_reserve_refill(struct sdepot *depot, gfp_t gfp)
{
	gfp_t next = gfp;
	enum part part;

	might_sleep();
	/* Wait for sdepot_ids_recycle(), which makes the free lists look fuller than they are. */
	mutex_lock(&depot->refill_lock);
	mutex_unlock(&depot->refill_lock);

	gfp &= SDEPOT_GFP_PASSED_ON;
	for (part = 0; part < NR_PARTS; part++)
		if (!refill_part(depot, part, gfp))
			next = 0;

	/* Reclaim before the budget is reached, for the saves that cannot wait for it. */
	if (sdepot_budget_room(&depot->budget) < depot->budget.max / 8 && sdepot_reclaimable(depot))
		queue_work(system_long_wq, &depot->reclaim_work);
	return next;
}

static void refill_work(struct work_struct *work)
{
	sdepot_reserve_refill(container_of(work, struct sdepot, refill_work), GFP_KERNEL);
}

static void reclaim_work(struct work_struct *work)
{
	make_room(container_of(work, struct sdepot, reclaim_work), GFP_KERNEL);
}

/* A save may hold the scheduler's locks, so it cannot wake the worker itself. */
static void refill_kick(struct irq_work *kick)
{
	queue_work(sdepot_refill_wq, &container_of(kick, struct sdepot, refill_kick)->refill_work);
}

int sdepot_reserve_init(struct sdepot *depot)
{
	/* PREEMPT_RT would otherwise leave it to a thread that the saver can starve. */
	depot->refill_kick = IRQ_WORK_INIT_HARD(refill_kick);
	INIT_WORK(&depot->refill_work, refill_work);
	INIT_WORK(&depot->reclaim_work, reclaim_work);

	if (!sdepot_reserve_refill(depot, GFP_KERNEL))
		return -ENOMEM;
	atomic_long_set(&depot->counters[SDEPOT_REFILLS], 0);
	return 0;
}

/* Call this after the last save has returned. */
void sdepot_reserve_stop(struct sdepot *depot)
{
	irq_work_sync(&depot->refill_kick);
	cancel_work_sync(&depot->refill_work);
	cancel_work_sync(&depot->reclaim_work);
}
