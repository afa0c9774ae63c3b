/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The block store. A block holds records, which index one address table:
 *
 *   | header | a cursor for each lane | records of lane 0 -> | records of lane 1 -> | ...
 *
 * One block is open, and takes the writes. Spare blocks may wait behind it.
 */
#ifndef _SDEPOT_STORE_H
#define _SDEPOT_STORE_H

#include <linux/mutex.h>
#include <linux/sizes.h>

#include "addrs.h"
#include "budget.h"
#include "locking.h"
#include "record.h"

#define SDEPOT_BLOCK_MAX	SZ_256K	/* the largest address table is this size too */
#define SDEPOT_OFFSET_BITS	17	/* of a record in its block, in u16s */

/* Upper bounds for a set of stacks. */
struct sdepot_load {
	u32 stacks;
	u32 frames;
	u32 addrs;
};

/* The free part of a lane, as offsets. */
struct sdepot_cursor {
	atomic_t next;
	u32 end;
} ____cacheline_aligned;

struct sdepot_block {
	struct sdepot_addrs *addrs;
	u32 size;
	u32 number;
	u32 nr_lanes;	/* 0 in a block that packing made */
	bool shares;	/* its records may share frames; constant */
	struct sdepot_block __rcu *spare;	/* to be opened when this one is full */

	/* Under the rewrite lock. */
	struct sdepot_load live;	/* the stacks that compaction last found here */
	u32 first;	/* head of the list of their slots */
	struct sdepot_block *next;	/* in its address table's list, and then in a group */
	u32 garbage;	/* bytes of records that were reclaimed */
	bool sealed;	/* takes no more writes */
	bool packed;	/* repacking would not make it smaller */

	struct sdepot_cursor lanes[];
};

/* A record, its block, and the addresses which it indexes. */
struct sdepot_stack {
	struct sdepot_block *block;
	struct sdepot_addrs *addrs;
	struct sdepot_record *record;
};

/* The store's copy of &sdepot_block.addrs saves a reader one load in a row. */
struct sdepot_numbered {
	struct sdepot_block __rcu *block;	/* NULL if the number is free */
	struct sdepot_addrs *addrs;
};

struct sdepot_store {
	/*
	 * Indexed by block number. Adding a block or an address table takes the refill
	 * lock; removing one takes the rewrite lock too.
	 */
	struct sdepot_numbered *blocks;
	struct sdepot_addrs __rcu *tables;	/* the list of all address tables */
	struct sdepot_block __rcu *open;
	bool seems_low;				/* a recent result of sdepot_store_low() */
	u32 max_blocks;
	u32 max_size;				/* of a block, and of an address table */
	u32 nr_blocks;				/* changes under the refill lock */
	atomic_long_t loose;			/* bytes of blocks that await packing */
	struct sdepot_budget *budget;
	struct mutex *refill_lock;		/* the depot's, for assertions */
};

/* NULL if the number is free. The caller is an RCU reader, or holds either of the depot's locks. */
static __always_inline struct sdepot_block *sdepot_block(const struct sdepot_store *store, u32 n)
{
	return rcu_dereference_raw(store->blocks[n].block);
}

/* Return the first block whose number is at least *@n, and set *@n to that number; or NULL. */
static inline struct sdepot_block *sdepot_next_block(const struct sdepot_store *store, u32 *n)
{
	struct sdepot_block *block = NULL;

	while (*n < store->max_blocks && !(block = sdepot_block(store, *n)))
		++*n;
	return block;
}

#define sdepot_for_each_block(block, n, store) \
	for ((n) = 0; ((block) = sdepot_next_block(store, &(n))); (n)++)

/* The open block and its spares. The caller is an RCU reader, or holds either lock. */
#define sdepot_for_each_unsealed(block, store)				\
	for ((block) = rcu_dereference_raw((store)->open); (block);	\
	     (block) = rcu_dereference_raw((block)->spare))

/* The caller holds either of the depot's locks. */
#define sdepot_for_each_addrs(addrs, store)				\
	for ((addrs) = rcu_dereference_raw((store)->tables); (addrs);	\
	     (addrs) = rcu_dereference_raw((addrs)->next))

/* A record's place is its block's number, then its offset. It is never 0. */
static __always_inline struct sdepot_record *sdepot_record_at(struct sdepot_block *block, u32 place)
{
	return (struct sdepot_record *)((u16 *)block + (place & (BIT(SDEPOT_OFFSET_BITS) - 1)));
}

static __always_inline struct sdepot_stack sdepot_stack_at(const struct sdepot_store *store,
							   u32 place)
{
	const struct sdepot_numbered *numbered = &store->blocks[place >> SDEPOT_OFFSET_BITS];
	struct sdepot_block *block = rcu_dereference_raw(numbered->block);

	return (struct sdepot_stack){ block, numbered->addrs, sdepot_record_at(block, place) };
}

static __always_inline bool sdepot_stack_equal(struct sdepot_stack stack,
					       const unsigned long *frames, size_t nr)
{
	const struct sdepot_addrs *addrs = stack.addrs;
	const u16 *index = stack.record->index;

	if (unlikely(stack.record->nr != nr))
		return false;
#define ALL_SAME(i, j, k, l) likely(SAME(i) && SAME(j) && SAME(k) && SAME(l))
	/* Test the block and not the record, because that branch is predictable. */
	if (unlikely(stack.block->shares)) {
		struct sdepot_halves halves = sdepot_record_halves(stack.record);

#define SAME(i) (addrs->addr[sdepot_halves_index(halves, i)] == frames[i])
		return sdepot_by_fours(nr, ALL_SAME);
#undef SAME
	}
#define SAME(i) (addrs->addr[index[i]] == frames[i])
	return sdepot_by_fours(nr, ALL_SAME);
#undef SAME
#undef ALL_SAME
}

int sdepot_store_init(struct sdepot_store *store, struct sdepot_budget *budget,
		      struct mutex *refill_lock);
void sdepot_store_free(struct sdepot_store *store);
u32 sdepot_store_add(struct sdepot_store *store, const unsigned long *frames, unsigned int nr);
bool sdepot_store_has_room(const struct sdepot_store *store);
bool sdepot_store_low(const struct sdepot_store *store);
bool sdepot_store_plan(const struct sdepot_store *store, struct sdepot_growth *growth);
void sdepot_store_plan_renewal(const struct sdepot_store *store, struct sdepot_growth *growth,
			       bool new_addrs);
bool sdepot_store_extend(struct sdepot_store *store, const struct sdepot_growth *growth,
			 bool open_now);
bool sdepot_store_insert(struct sdepot_store *store, struct sdepot_block *block);
bool sdepot_store_remove(struct sdepot_store *store, const struct sdepot_block *block);
bool sdepot_store_short_of_numbers(const struct sdepot_store *store);
size_t sdepot_block_used(const struct sdepot_block *block);

#endif /* _SDEPOT_STORE_H */
