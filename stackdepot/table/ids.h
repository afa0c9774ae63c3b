/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ids, and the directory from id to record. An id is
 *
 *   | generation | sequence | partition |
 *                 <------- slot ------->
 *
 * with as many bits for the slot as the budget could use. The low bits of a hash
 * pick one of eight partitions, each with its own buckets and its own free slots.
 * The generation is 0 until the depot first reclaims a stack.
 */
#ifndef _SDEPOT_IDS_H
#define _SDEPOT_IDS_H

#include <linux/cache.h>
#include <linux/mutex.h>
#include <sdepot/depot.h>

#include "../store/budget.h"
#include "../store/locking.h"
#include "bucket.h"

#define SDEPOT_PARTITIONS	8
#define SDEPOT_CHUNK_SLOTS	1024

/* The part of a slot's state that is under the mask. */
#define SDEPOT_VACANT		0
#define SDEPOT_UNUSED		1	/* and one more for each use; the whole mask is for good */

struct sdepot_slot {
	/* Under the mask, the next slot in the chain or free list; above it, the tag. */
	u32 link;
	/* Changes when the record moves. In a vacant slot, 0 once the slot may be used again. */
	u32 place;
	/* Above the mask, the generation of the slot's last id. */
	atomic_t state;
};

/* The table grows and shrinks by these, so there is always a bucket for each slot. */
struct sdepot_chunk {
	struct sdepot_slot slots[SDEPOT_CHUNK_SLOTS];
	struct sdepot_bucket buckets[SDEPOT_CHUNK_SLOTS];
};

struct sdepot_partition {
	atomic_t free;		/* first of a list; a slot comes back only after a grace period */
	atomic_t unused;
	atomic_long_t taken;	/* from that list, ever */
	long given;		/* to that list, ever; under the refill lock */
} ____cacheline_aligned;

struct sdepot_ids {
	struct sdepot_chunk **chunks;	/* below @nr_slots, freed only after a grace period */
	u32 mask;			/* of the slot in an id */
	/* These change under the refill lock. */
	u32 nr_slots;
	u32 generation;			/* of new ids, in its place above the mask */
	u32 peak_slots;
	bool wrapped;			/* every generation has been in use */
	unsigned long paid;		/* of the stacks ever taken, those that bought a generation */

	struct sdepot_partition partitions[SDEPOT_PARTITIONS];
	atomic_long_t reclaimed;
	atomic_long_t saturated;
	struct mutex *refill_lock;	/* the depot's, for assertions */
};

static __always_inline struct sdepot_slot *sdepot_slot(const struct sdepot_ids *ids, u32 n)
{
	return &ids->chunks[n / SDEPOT_CHUNK_SLOTS]->slots[n % SDEPOT_CHUNK_SLOTS];
}

static __always_inline u32 sdepot_ids_nr_slots(const struct sdepot_ids *ids)
{
	/* Pairs with sdepot_ids_extend(). */
	return smp_load_acquire(&ids->nr_slots);
}

static __always_inline u32 sdepot_slot_place(const struct sdepot_slot *slot)
{
	/* Pairs with move_records(). */
	return smp_load_acquire(&slot->place);
}

/* The id of the stack in slot @n, or 0. */
static __always_inline sdepot_id_t sdepot_ids_at(const struct sdepot_ids *ids, u32 n)
{
	/* Pairs with sdepot_ids_issue(). */
	u32 state = atomic_read_acquire(&sdepot_slot(ids, n)->state);

	return state & ids->mask ? (state & ~ids->mask) | n : 0;
}

/* The slot of any @id, or NULL if it names no stack. Under RCU. */
static __always_inline struct sdepot_slot *sdepot_ids_find(const struct sdepot_ids *ids,
							   sdepot_id_t id)
{
	u32 mask = ids->mask, n = id & mask, state;
	struct sdepot_slot *slot;

	sdepot_assert_rcu();
	if (unlikely(n >= sdepot_ids_nr_slots(ids)))
		return NULL;
	slot = sdepot_slot(ids, n);
	/* Pairs with sdepot_ids_issue(). Slot 0 is always vacant. */
	state = atomic_read_acquire(&slot->state);
	return likely(state & mask && (state ^ id) <= mask) ? slot : NULL;
}

sdepot_id_t sdepot_ids_add_use(struct sdepot_ids *ids, u32 n, bool counted);

/*
 * Take a use of the stack in @slot, number @n, or keep it for good. Return its id, or 0
 * if it has just been reclaimed. Under RCU, so the slot cannot have been used again.
 */
static __always_inline sdepot_id_t sdepot_ids_use(struct sdepot_ids *ids,
						  const struct sdepot_slot *slot, u32 n,
						  bool counted)
{
	u32 state = atomic_read(&slot->state);

	if (likely(!(~state & ids->mask)))
		return state - ids->mask + n;
	return sdepot_ids_add_use(ids, n, counted);
}

int sdepot_ids_init(struct sdepot_ids *ids, struct sdepot_budget *budget,
		    struct mutex *refill_lock);
void sdepot_ids_free(struct sdepot_ids *ids);
int sdepot_ids_error(const struct sdepot_ids *ids, sdepot_id_t id);
unsigned long sdepot_ids_count(const struct sdepot_ids *ids);
long sdepot_ids_unused(const struct sdepot_ids *ids);
long sdepot_ids_nr_free(const struct sdepot_ids *ids);
bool sdepot_ids_low(const struct sdepot_ids *ids, u32 hash);

u32 sdepot_ids_take(struct sdepot_ids *ids, u32 hash);
sdepot_id_t sdepot_ids_issue(struct sdepot_ids *ids, u32 n, u32 place, bool counted);
bool sdepot_ids_drop_use(struct sdepot_ids *ids, u32 n);
bool sdepot_ids_vacate(struct sdepot_ids *ids, u32 n);

void sdepot_ids_extend(struct sdepot_ids *ids, struct sdepot_chunk *chunk);
u32 sdepot_ids_recycle(struct sdepot_ids *ids);
void sdepot_ids_trim(struct sdepot_ids *ids, u32 nr_slots, struct sdepot_budget *budget);

#endif /* _SDEPOT_IDS_H */
