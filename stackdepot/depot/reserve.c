// SPDX-License-Identifier: GPL-2.0
/*
 * The reserve is the free slots and block space that saves draw on; an insert never
 * allocates. When it runs low, a save that may block refills it on the spot, and any other
 * save leaves that to a worker. At the budget, refilling means reclaiming.
 */
#include <linux/sched.h>
#include <linux/string.h>

#include "reclaim.h"
#include "reserve.h"
#include "workqueue.h"

/* Each partition is refilled by itself, and so is the store. Below, a NULL @p is the store. */
static bool is_low(const struct sdepot *depot, const struct sdepot_partition *p)
{
	return p ? sdepot_partition_low(p) : sdepot_store_low(&depot->table.store);
}

/* Return false if the budget allows no growth. */
static bool plan(const struct sdepot *depot, const struct sdepot_partition *p,
		 struct sdepot_growth *growth)
{
	return p ? sdepot_partition_plan(p, &depot->budget, growth) :
		   sdepot_store_plan(&depot->table.store, growth);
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
static bool may_grow(struct sdepot *depot, const struct sdepot_partition *p)
{
	struct sdepot_growth growth;

	return plan(depot, p, &growth) || may_free(depot) || plan(depot, p, &growth);
}

static bool wants_refill(struct sdepot *depot, const struct sdepot_partition *p)
{
	return is_low(depot, p) && may_grow(depot, p);
}

/* Whether a refill would add anything that a new stack with @hash draws on. */
bool sdepot_reserve_low(struct sdepot *depot, u32 hash)
{
	return wants_refill(depot, NULL) ||
	       wants_refill(depot, sdepot_partition(&depot->table.ids, hash));
}

/* Whether any one stack with @hash would fit now, or once the free lists are rebuilt. */
bool sdepot_reserve_has_room(const struct sdepot *depot, u32 hash)
{
	return sdepot_store_has_room(&depot->table.store) &&
	       sdepot_partition_nr_free(sdepot_partition(&depot->table.ids, hash)) > 0;
}

/* Add @growth, unless another task's refill has made it needless. Return whether it was added. */
static bool extend(struct sdepot *depot, struct sdepot_partition *p,
		   const struct sdepot_growth *growth)
{
	struct mutex *lock = p ? &p->lock : &depot->refill_lock;
	struct sdepot_growth now;
	bool take;

	/* Test before the lock too: a partition's stays held for the splits that follow a refill. */
	if (!is_low(depot, p))
		return false;
	mutex_lock(lock);
	take = is_low(depot, p) && plan(depot, p, &now) &&
	       !memcmp(now.size, growth->size, sizeof(now.size)) &&
	       sdepot_growth_charge(&depot->budget, growth);
	if (take) {
		if (p)
			sdepot_table_grow(&depot->table, p, growth);
		else
			sdepot_store_extend(&depot->table.store, growth, false);
		sdepot_count(depot, SDEPOT_REFILLS);
	}
	mutex_unlock(lock);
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

/* Return false if the kernel is out of memory. */
static bool refill_part(struct sdepot *depot, struct sdepot_partition *p, gfp_t gfp)
{
	struct sdepot_growth growth;

	while (wants_refill(depot, p)) {
		if (!plan(depot, p, &growth)) {
			if (!make_room(depot, gfp))
				return false;
		} else if (!sdepot_growth_alloc(&growth, gfp)) {
			return false;
		} else if (!extend(depot, p, &growth)) {
			sdepot_growth_free(&growth);
		}
	}
	return true;
}

/*
 * Fill the reserve as far as the budget allows. Sleeps. Return the flags for the save's
 * next try: @gfp, or if the kernel is out of memory 0, so that it uses what is left.
 */
gfp_t sdepot_reserve_refill(struct sdepot *depot, gfp_t gfp)
{
	struct sdepot_partition *p;
	gfp_t next = gfp;

	might_sleep();
	gfp &= SDEPOT_GFP_PASSED_ON;
	if (!refill_part(depot, NULL, gfp))
		next = 0;
	sdepot_for_each_partition(p, &depot->table.ids) {
		/* Wait for sdepot_ids_recycle(), which empties lists that still count as full. */
		if (!sdepot_free_list(p)) {
			mutex_lock(&p->lock);
			mutex_unlock(&p->lock);
		}
		if (!refill_part(depot, p, gfp))
			next = 0;
	}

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
