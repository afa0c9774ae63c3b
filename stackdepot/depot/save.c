// SPDX-License-Identifier: GPL-2.0
/* From frames to an id. */
#include <linux/err.h>
#include <linux/export.h>

#include "reserve.h"
#include "save.h"

static __always_inline s64 insert(struct sdepot *depot, const struct sdepot_key *key, gfp_t gfp)
{
	bool low = unlikely(sdepot_reserve_seems_low(depot, key->hash)) &&
		   sdepot_reserve_low(depot, key->hash);
	bool may_block = gfpflags_allow_blocking(gfp);
	sdepot_id_t id;

	/* A caller that can block refills first, and leaves the reserve to those that cannot. */
	if (may_block && low)
		return SDEPOT_REFILL_FIRST;

	id = sdepot_table_insert(&depot->table, key);
	if (unlikely(!id)) {
		low = sdepot_reserve_low(depot, key->hash);
		/* Other saves took the room that we saw, but more can be had. */
		if (may_block && (low || sdepot_reserve_has_room(depot, key->hash)))
			return SDEPOT_REFILL_FIRST;
		sdepot_count(depot, SDEPOT_DROPPED);
	}
	if (low)
		irq_work_queue(&depot->refill_kick);
	return id;
}

static noinline s64 try_save_cut(struct sdepot *depot, const unsigned long *frames, gfp_t gfp,
				 bool counted)
{
	s64 id = sdepot_try_save(depot, frames, SDEPOT_MAX_FRAMES, gfp, counted);

	if (id > 0) {
		const struct sdepot_slot *slot = sdepot_slot(&depot->table.ids, id);

		sdepot_record_set_cut(sdepot_stack_in(&depot->table, slot).record);
		sdepot_count(depot, SDEPOT_TRUNCATED);
	}
	return id;
}

/*
 * Save without sleeping, whatever @gfp allows. If the save should sleep, return
 * SDEPOT_REFILL_FIRST: the caller then leaves RCU, calls sdepot_reserve_refill() and tries
 * again.
 */
s64 sdepot_try_save(struct sdepot *depot, const unsigned long *frames, unsigned int nr, gfp_t gfp,
		    bool counted)
{
	struct sdepot_key key;
	sdepot_id_t id;

	sdepot_assert_rcu();
	if (unlikely(!nr || nr > SDEPOT_MAX_FRAMES))
		return nr ? try_save_cut(depot, frames, gfp, counted) : 0;

	key = sdepot_key(&depot->table, frames, nr, counted);
	id = sdepot_table_search(&depot->table, &key);
	return likely(id) ? id : insert(depot, &key, gfp);
}

static noinline sdepot_id_t save_slow(struct sdepot *depot, const unsigned long *frames,
				      unsigned int nr, gfp_t gfp, bool counted)
{
	for (;;) {
		s64 id;

		rcu_read_lock_sched_notrace();
		id = sdepot_try_save(depot, frames, nr, gfp, counted);
		rcu_read_unlock_sched_notrace();
		if (likely(id != SDEPOT_REFILL_FIRST))
			return id;
		gfp = sdepot_reserve_refill(depot, gfp);
	}
}

/* The key is passed in registers, so that the hit path need not build it on the stack. */
static noinline sdepot_id_t save_new(struct sdepot *depot, const unsigned long *frames,
				     unsigned int nr, gfp_t gfp, bool counted, u32 hash)
{
	s64 id;

	rcu_read_lock_sched_notrace();
	id = insert(depot, &(struct sdepot_key){ frames, nr, hash, counted }, gfp);
	rcu_read_unlock_sched_notrace();
	return likely(id != SDEPOT_REFILL_FIRST) ? id : save_slow(depot, frames, nr, gfp, counted);
}

/* Nearly always, the first slot with the stack's tag holds the stack, or there is no such slot. */
static __always_inline sdepot_id_t save(struct sdepot *depot, const unsigned long *frames,
					unsigned int nr, gfp_t gfp, bool counted)
{
	if (IS_ERR_OR_NULL(depot) || unlikely(!frames))
		return 0;
	if (likely(nr >= 4 && nr <= SDEPOT_MAX_FRAMES)) {
		const struct sdepot_key key = sdepot_key(&depot->table, frames, nr, counted);
		const struct sdepot_partition *p = sdepot_partition(&depot->table.ids, key.hash);
		sdepot_id_t id;
		u32 seq;

		rcu_read_lock_sched_notrace();
		seq = sdepot_table_candidate(&depot->table, p, key.hash);
		id = likely(seq) ? sdepot_table_match(&depot->table, p, seq, key) : 0;
		rcu_read_unlock_sched_notrace();
		if (likely(id))
			return id;
		if (!seq)
			return save_new(depot, frames, nr, gfp, counted, key.hash);
	}
	return save_slow(depot, frames, nr, gfp, counted);
}

/**
 * sdepot_save() - Store a stack, or find it already stored.
 * @depot: The depot.
 * @frames: Any values, innermost first.
 * @nr: How many. Those past %SDEPOT_MAX_FRAMES are cut off, and the cut is
 *	counted and shown.
 * @gfp: If it allows blocking, the save may allocate within its limits, and does
 *	not fail while the budget and the kernel's memory last. Otherwise the save
 *	calls no allocator, wakes no task and never waits without bound: it draws on
 *	a reserve, which a worker refills.
 *
 * The stack is pinned: it stays until the depot is destroyed.
 * A save never warns or prints.
 *
 * Context: Any, NMI included, that @gfp is right for.
 * Return: The stack's id. 0 for an empty stack, a NULL or error @depot, or a new
 * stack that there is no room for, which is counted as dropped.
 */
sdepot_id_t sdepot_save(struct sdepot *depot, const unsigned long *frames, unsigned int nr,
			gfp_t gfp)
{
	return save(depot, frames, nr, gfp, false);
}
EXPORT_SYMBOL_GPL(sdepot_save);

/**
 * sdepot_get() - Store a stack, or find it already stored, and take a reference.
 * @depot: The depot.
 * @frames: As for sdepot_save().
 * @nr: As for sdepot_save().
 * @gfp: As for sdepot_save(). At the budget, a get that may block reclaims unused
 *	stacks, and returns 0 at once if there are too few of them to make room.
 *
 * Pair it with sdepot_put(). If sdepot_save() is also given the stack, that pins it.
 *
 * Context: Any, NMI included, that @gfp is right for.
 * Return: As for sdepot_save().
 */
sdepot_id_t sdepot_get(struct sdepot *depot, const unsigned long *frames, unsigned int nr,
		       gfp_t gfp)
{
	return save(depot, frames, nr, gfp, true);
}
EXPORT_SYMBOL_GPL(sdepot_get);
