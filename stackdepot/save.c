// SPDX-License-Identifier: GPL-2.0
/* From frames to an id. */
#include <linux/err.h>
#include <linux/export.h>

#include "depot.h"

static noinline s64 insert(struct sdepot *depot, u32 hash, const unsigned long *frames,
			   unsigned int nr, gfp_t gfp)
{
	bool may_block = gfpflags_allow_blocking(gfp);
	sdepot_id_t id;

	/* Whoever can wait leaves the reserve to those who cannot. */
	if (may_block && sdepot_reserve_low(depot, hash))
		return SDEPOT_REFILL_FIRST;

	id = sdepot_table_insert(&depot->table, &depot->store, hash, frames, nr);
	if (!may_block) {
		if (sdepot_reserve_low(depot, hash))
			irq_work_queue(&depot->refill_kick);
	} else if (!id && (sdepot_reserve_low(depot, hash) || sdepot_reserve_has_room(depot))) {
		/* Others used up the room that we saw, but there is or can be more. */
		return SDEPOT_REFILL_FIRST;
	}
	if (!id)
		sdepot_count(depot, SDEPOT_DROPPED);
	return id;
}

static __always_inline u32 hash_of(const struct sdepot *depot, const unsigned long *frames,
				   unsigned int nr)
{
	return sdepot_hash(&depot->table.seed, frames, NULL, nr);
}

static noinline s64 try_save_cut(struct sdepot *depot, const unsigned long *frames, gfp_t gfp)
{
	s64 id = sdepot_try_save(depot, frames, SDEPOT_MAX_FRAMES, gfp);

	if (id > 0) {
		u32 place = sdepot_table_place(&depot->table, id);

		WRITE_ONCE(sdepot_record_at(sdepot_block_at(&depot->store, place), place)->cut, true);
		sdepot_count(depot, SDEPOT_TRUNCATED);
	}
	return id;
}

/*
 * A save that does not sleep, whatever @gfp is. Where it would have to, it returns
 * SDEPOT_REFILL_FIRST: call sdepot_reserve_refill(), and try again.
 */
s64 sdepot_try_save(struct sdepot *depot, const unsigned long *frames, unsigned int nr, gfp_t gfp)
{
	sdepot_id_t id;
	u32 hash;

	if (unlikely(!nr || nr > SDEPOT_MAX_FRAMES))
		return nr ? try_save_cut(depot, frames, gfp) : 0;

	hash = hash_of(depot, frames, nr);
	id = sdepot_table_find(&depot->table, &depot->store, hash, frames, nr);
	return likely(id) ? id : insert(depot, hash, frames, nr, gfp);
}

static noinline sdepot_id_t save_slow(struct sdepot *depot, const unsigned long *frames,
				      unsigned int nr, gfp_t gfp)
{
	s64 id;

	while ((id = sdepot_try_save(depot, frames, nr, gfp)) == SDEPOT_REFILL_FIRST)
		gfp = sdepot_reserve_refill(depot, gfp);
	return id;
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
 *	a reserve, which is refilled behind it.
 *
 * The stack stays until the depot is destroyed. A save never warns or prints.
 *
 * Context: Any, NMI included, that @gfp is right for.
 * Return: The stack's id. 0 for an empty stack, a NULL or error @depot, or a new
 * stack that there is no room for, which is counted as dropped.
 */
sdepot_id_t sdepot_save(struct sdepot *depot, const unsigned long *frames, unsigned int nr,
			gfp_t gfp)
{
	sdepot_id_t id = 0;

	if (IS_ERR_OR_NULL(depot) || unlikely(!frames))
		return 0;
	if (likely(nr && nr <= SDEPOT_MAX_FRAMES))
		id = sdepot_table_find(&depot->table, &depot->store, hash_of(depot, frames, nr),
				       frames, nr);
	return likely(id) ? id : save_slow(depot, frames, nr, gfp);
}
EXPORT_SYMBOL_GPL(sdepot_save);
