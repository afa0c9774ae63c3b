// SPDX-License-Identifier: GPL-2.0
/*
 * Growth. A save only ever claims room that is already there; the reserve is that
 * room. When it runs low, a save that may block refills it on the spot, and any
 * other leaves that to a worker.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "depot.h"

enum part { STORE, SLOTS, BUCKETS, NR_PARTS };

/* The bytes that @part needs now and the budget allows, or 0. */
static size_t wanted(const struct sdepot *depot, enum part part)
{
	const struct sdepot_table *table = &depot->table;
	size_t room = sdepot_budget_room(&depot->budget);
	bool wants;

	if (part == STORE)
		return sdepot_store_wants(&depot->store, room);
	if (part == SLOTS)
		wants = sdepot_table_wants_slots(table, sdepot_table_end(table));
	else
		wants = sdepot_table_wants_buckets(table);
	return wants && room >= SDEPOT_CHUNK ? SDEPOT_CHUNK : 0;
}

/* Whether a refill would add anything that a new stack with @hash draws on. */
bool sdepot_reserve_low(const struct sdepot *depot, u32 hash)
{
	const struct sdepot_table *table = &depot->table;

	/* Asking one partition first spares the cache lines of the others. */
	return wanted(depot, STORE) ||
	       (sdepot_table_wants_slots(table, sdepot_table_next_id(table, hash)) &&
		wanted(depot, SLOTS));
}

/* Whether any one stack would fit now. */
bool sdepot_reserve_has_room(const struct sdepot *depot)
{
	return sdepot_store_has_room(&depot->store) &&
	       sdepot_table_end(&depot->table) < sdepot_table_nr_slots(&depot->table);
}

/* Take @mem, unless someone else has met the need since it was allocated. */
static bool extend(struct sdepot *depot, enum part part, void *mem, size_t size)
{
	bool take;

	mutex_lock(&depot->refill_lock);
	take = wanted(depot, part) == size && sdepot_budget_charge(&depot->budget, size);
	if (take) {
		if (part == STORE)
			sdepot_store_extend(&depot->store, mem, size);
		else if (part == SLOTS)
			sdepot_table_extend_slots(&depot->table, mem);
		else
			sdepot_table_extend_buckets(&depot->table, mem);
		sdepot_table_spread(&depot->table, &depot->store);
		sdepot_count(depot, SDEPOT_REFILLS);
	}
	mutex_unlock(&depot->refill_lock);
	return take;
}

static void *alloc(size_t size, gfp_t gfp)
{
	unsigned int scope;
	void *mem;

	/* The caller's zone, cgroup and __GFP_NOFAIL are for its own allocation. */
	gfp &= GFP_KERNEL | __GFP_HIGH | __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOLOCKDEP;
	if ((gfp & (GFP_KERNEL | __GFP_NOLOCKDEP)) == GFP_KERNEL)
		return kvzalloc(size, gfp | __GFP_NOWARN);

	/* vmalloc() gets page tables with GFP_KERNEL, whatever it is told. */
	scope = memalloc_noio_save();
	mem = kvzalloc(size, gfp | __GFP_NOWARN);
	memalloc_noio_restore(scope);
	return mem;
}

/*
 * Fill the reserve as far as the budget allows. Sleeps. Return the flags for the
 * save to go on with: @gfp, or 0 to make do if the kernel is out of memory.
 */
gfp_t sdepot_reserve_refill(struct sdepot *depot, gfp_t gfp)
{
	gfp_t next = gfp;
	enum part part;
	size_t size;

	might_sleep();
	for (part = 0; part < NR_PARTS; part++) {
		while ((size = wanted(depot, part))) {
			void *mem = alloc(size, gfp);

			if (!mem) {
				next = 0;
				break;
			}
			if (!extend(depot, part, mem, size))
				kvfree(mem);
		}
	}
	return next;
}

static void refill_work(struct work_struct *work)
{
	sdepot_reserve_refill(container_of(work, struct sdepot, refill_work), GFP_KERNEL);
}

/* A save may hold the scheduler's locks, so it cannot wake the worker itself. */
static void refill_kick(struct irq_work *kick)
{
	queue_work(system_highpri_wq, &container_of(kick, struct sdepot, refill_kick)->refill_work);
}

int sdepot_reserve_init(struct sdepot *depot)
{
	mutex_init(&depot->refill_lock);
	/* PREEMPT_RT would otherwise leave it to a thread that the saver can starve. */
	depot->refill_kick = IRQ_WORK_INIT_HARD(refill_kick);
	INIT_WORK(&depot->refill_work, refill_work);

	if (!sdepot_reserve_refill(depot, GFP_KERNEL))
		return -ENOMEM;
	atomic_long_set(&depot->counters[SDEPOT_REFILLS], 0);
	return 0;
}

/* For when the last save has returned. */
void sdepot_reserve_stop(struct sdepot *depot)
{
	irq_work_sync(&depot->refill_kick);
	cancel_work_sync(&depot->refill_work);
}
