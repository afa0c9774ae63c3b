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

/* The bits of a slot's state that are under the mask. All ones means that it is pinned. */
#define SDEPOT_VACANT		0
#define SDEPOT_UNUSED		1	/* no references; each reference adds one */

struct sdepot_slot {
	/* Under the mask: the next slot in the chain or free list. Above it: the tag. */
	u32 link;
	/*
	 * Where the record is. A vacant slot keeps its last place until it is put on a
	 * free list.
	 */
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
	atomic_t free;		/* first free slot; one returns only after a grace period */
	atomic_t unused;	/* stacks with no references */
	atomic_long_t taken;	/* slots ever taken from the free list */
	long given;		/* slots ever put on it; under the refill lock */
} ____cacheline_aligned;

struct sdepot_ids {
	struct sdepot_chunk **chunks;	/* valid below @nr_slots; freed after a grace period */
	u32 mask;			/* of the slot in an id */
	/* These change under the refill lock. */
	u32 nr_slots;
	u32 generation;			/* for new ids; already shifted above the mask */
	u32 peak_slots;
	bool wrapped;			/* every generation has been in use */
	/*
	 * The number of inserts that changes of generation have been charged to. It limits
	 * how fast ids wrap; see next_generation().
	 */
	unsigned long inserts_spent;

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

/* The slot of @id, which may be any value; or NULL if it names no stack. */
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

sdepot_id_t sdepot_ids_get_slow(struct sdepot_ids *ids, u32 n, bool counted);

/*
 * Take a reference to the stack in @slot, number @n, or pin it if not @counted. Return its
 * id, or 0 if it has just been evicted. RCU keeps the slot from being reused meanwhile.
 */
static __always_inline sdepot_id_t sdepot_ids_get(struct sdepot_ids *ids,
						  const struct sdepot_slot *slot, u32 n,
						  bool counted)
{
	u32 state = atomic_read(&slot->state);

	if (likely(!(~state & ids->mask)))
		return state - ids->mask + n;
	return sdepot_ids_get_slow(ids, n, counted);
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
bool sdepot_ids_put(struct sdepot_ids *ids, u32 n);
bool sdepot_ids_vacate(struct sdepot_ids *ids, u32 n);

void sdepot_ids_extend(struct sdepot_ids *ids, struct sdepot_chunk *chunk);
u32 sdepot_ids_recycle(struct sdepot_ids *ids);
void sdepot_ids_trim(struct sdepot_ids *ids, u32 nr_slots, struct sdepot_budget *budget);

#endif /* _SDEPOT_IDS_H */
