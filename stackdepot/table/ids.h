/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ids, and what a slot's state says of its stack. An id is
 *
 *   | generation | sequence | partition |
 *                 <--- slot number ---->
 *
 * with as many bits for the slot number as the budget could use. A depot has up to eight
 * partitions, and each issues its own sequence numbers. The generation is 0 until the depot
 * first reclaims a stack.
 */
#ifndef _SDEPOT_IDS_H
#define _SDEPOT_IDS_H

#include <sdepot/depot.h>

#include "partition.h"

#define SDEPOT_MAX_PARTITIONS	8

/*
 * Above the mask, a slot's state is a generation. These are the values under the mask, where
 * all ones means that the stack is pinned.
 */
#define SDEPOT_VACANT		0
#define SDEPOT_UNUSED		1	/* no references; each reference adds one */

struct sdepot_ids {
	struct sdepot_partition *partitions;
	u32 mask;			/* of the slot number in an id */
	u32 partition_mask;
	u32 partition_bits;
	/* These change under the rewrite lock. */
	u32 generation;			/* for new ids; already shifted above the mask */
	bool wrapped;			/* every generation has been in use */
	/*
	 * The number of inserts that changes of generation have been charged to. It limits
	 * how fast ids wrap; see next_generation().
	 */
	unsigned long inserts_spent;
	atomic_long_t reclaimed;
	atomic_long_t saturated;
};

#define sdepot_for_each_partition(p, ids) \
	for ((p) = (ids)->partitions; (p) <= (ids)->partitions + (ids)->partition_mask; (p)++)

/* The partition that an id, a slot number or a hash names. */
static __always_inline struct sdepot_partition *sdepot_partition(const struct sdepot_ids *ids,
								 u32 value)
{
	return &ids->partitions[value & ids->partition_mask];
}

/* The sequence number in an id or a slot number. */
static __always_inline u32 sdepot_seq(const struct sdepot_ids *ids, u32 id)
{
	return (id & ids->mask) >> ids->partition_bits;
}

static __always_inline u32 sdepot_slot_number(const struct sdepot_ids *ids,
					      const struct sdepot_partition *p, u32 seq)
{
	return seq << ids->partition_bits | p->number;
}

/* The slot of an id or a slot number, which must exist. */
static __always_inline struct sdepot_slot *sdepot_slot(const struct sdepot_ids *ids, u32 id)
{
	return sdepot_partition_slot(sdepot_partition(ids, id), sdepot_seq(ids, id));
}

/* The same for any value, or NULL. The caller is an RCU reader, or holds the rewrite lock. */
static __always_inline struct sdepot_slot *sdepot_slot_if_any(const struct sdepot_ids *ids, u32 id)
{
	const struct sdepot_partition *p = sdepot_partition(ids, id);
	u32 seq = sdepot_seq(ids, id);

	return likely(seq < sdepot_partition_nr_slots(p)) ? sdepot_partition_slot(p, seq) : NULL;
}

static __always_inline u32 sdepot_slot_place(const struct sdepot_slot *slot)
{
	/* Pairs with move_records(). */
	return smp_load_acquire(&slot->place);
}

/* The id of the stack in slot number @n, or 0. */
static __always_inline sdepot_id_t sdepot_ids_at(const struct sdepot_ids *ids, u32 n)
{
	const struct sdepot_slot *slot = sdepot_slot_if_any(ids, n);
	/* Pairs with sdepot_ids_issue(). */
	u32 state = slot ? atomic_read_acquire(&slot->state) : 0;

	return state & ids->mask ? (state & ~ids->mask) | n : 0;
}

/* The slot of @id, which may be any value; or NULL if it names no stack. */
static __always_inline struct sdepot_slot *sdepot_ids_find(const struct sdepot_ids *ids,
							   sdepot_id_t id)
{
	u32 mask = ids->mask, state;
	struct sdepot_slot *slot = sdepot_slot_if_any(ids, id);

	sdepot_assert_rcu();
	if (unlikely(!slot))
		return NULL;
	/* Pairs with sdepot_ids_issue(). */
	state = atomic_read_acquire(&slot->state);
	return likely(state & mask && (state ^ id) <= mask) ? slot : NULL;
}

/* Give the slot that was just taken, number @n, to the record at @place. */
static inline sdepot_id_t sdepot_ids_issue(struct sdepot_ids *ids, struct sdepot_slot *slot, u32 n,
					   u32 place, bool counted)
{
	u32 generation = READ_ONCE(ids->generation);

	sdepot_assert_rcu();
	WRITE_ONCE(slot->place, place);
	/* Pairs with sdepot_ids_at() and sdepot_ids_find(). */
	atomic_set_release(&slot->state, generation | (counted ? SDEPOT_UNUSED + 1 : ids->mask));
	return generation | n;
}

/*
 * Take a reference to the stack in @slot, number @n, or pin it if not @counted. Return its
 * id, or 0 if it has just been evicted. RCU keeps the slot from being reused meanwhile.
 */
static __always_inline sdepot_id_t sdepot_ids_get(struct sdepot_ids *ids, struct sdepot_slot *slot,
						  u32 n, bool counted)
{
	int old = atomic_read(&slot->state);
	u32 mask = ids->mask, refs;

	sdepot_assert_rcu();
	do {
		refs = old & mask;
		if (counted ? unlikely(refs == mask) : likely(refs == mask))
			return old - refs + n;
		if (unlikely(refs == SDEPOT_VACANT))
			return 0;
	} while (!atomic_try_cmpxchg(&slot->state, &old, counted ? old + 1U : old | mask));

	if (refs == SDEPOT_UNUSED)
		atomic_dec(&sdepot_partition(ids, n)->unused);
	else if (counted && unlikely(refs == mask - 1))
		atomic_long_inc(&ids->saturated);
	return old - refs + n;
}

/* Drop a reference to @id, whose slot is @slot, and return whether there was one. */
static __always_inline bool sdepot_ids_put(struct sdepot_ids *ids, struct sdepot_slot *slot,
					   sdepot_id_t id)
{
	int old = atomic_read(&slot->state);
	u32 mask = ids->mask, refs;

	sdepot_assert_rcu();
	do {
		refs = old & mask;
		if (unlikely(refs <= SDEPOT_UNUSED))
			return false;
	} while (refs != mask && !atomic_try_cmpxchg(&slot->state, &old, old - 1U));

	if (refs == SDEPOT_UNUSED + 1)
		atomic_inc(&sdepot_partition(ids, id)->unused);
	return true;
}

int sdepot_ids_init(struct sdepot_ids *ids, struct sdepot_budget *budget);
void sdepot_ids_free(struct sdepot_ids *ids);
int sdepot_ids_error(const struct sdepot_ids *ids, sdepot_id_t id);
u32 sdepot_ids_end(const struct sdepot_ids *ids);
unsigned long sdepot_ids_count(const struct sdepot_ids *ids);
long sdepot_ids_unused(const struct sdepot_ids *ids);
bool sdepot_ids_vacate(struct sdepot_ids *ids, u32 n);
void sdepot_ids_offer(struct sdepot_ids *ids, struct sdepot_partition *p, u32 from, u32 to);
void sdepot_ids_recycle(struct sdepot_ids *ids, u32 keep[SDEPOT_MAX_PARTITIONS]);

#endif /* _SDEPOT_IDS_H */
