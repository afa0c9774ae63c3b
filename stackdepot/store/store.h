/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The block store. A block holds each address that its records need once:
 *
 *   | header | addresses -> | free | <- records | retired bits |
 *
 * No block refers to another. So 16-bit indexes are always enough, and freeing a block
 * frees its addresses and their kept names too.
 */
#ifndef _SDEPOT_STORE_H
#define _SDEPOT_STORE_H

#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/sizes.h>

#include "budget.h"
#include "locking.h"
#include "record.h"

#define SDEPOT_BLOCK_MIN	SZ_4K	/* holds the largest record with all its addresses */
#define SDEPOT_BLOCK_FIRST	SZ_64K	/* a thousand typical stacks, plus the reserve */
#define SDEPOT_BLOCK_MAX	(sizeof(long) * SZ_32K)
#define SDEPOT_OFFSET_BITS	17	/* of a record in its block, in u16s */
#define SDEPOT_INDEX_BITS	15	/* of an address in its block */

/* Upper bounds for a set of stacks. */
struct sdepot_load {
	u32 stacks;
	u32 frames;
	u32 addrs;
};

struct sdepot_block {
	/* Both ends of the free space: the lowest record's offset, then the address count. */
	atomic_t cursor;
	u32 size;
	u32 number;
	bool shares;	/* its records may share frames; constant */
	struct sdepot_block __rcu *spare;	/* to be opened when this one is full */
	/*
	 * A bit for each address whose code has been unloaded; never cleared. No new
	 * record indexes such an address, and @names has the name that it had.
	 */
	unsigned long *retired;
	bool any_retired;	/* set before the first bit */
	struct sdepot_name_list __rcu *names;

	/* Under the rewrite lock. */
	struct sdepot_load live;	/* the stacks that compaction last found here */
	u32 first;	/* head of the list of their slots */
	struct sdepot_block *next;	/* in the group that is being packed */
	u32 garbage;	/* bytes of records that were reclaimed */
	bool retiring;	/* has records to take off their chains */
	bool sealed;	/* takes no more writes */
	bool packed;	/* repacking would not make it smaller */

	/* Claimed by @cursor, 0 until written, and then constant. */
	unsigned long addr[] ____cacheline_aligned;
};

/* A record, and the block that holds the addresses which it indexes. */
struct sdepot_stack {
	struct sdepot_block *block;
	struct sdepot_record *record;
};

struct sdepot_store {
	/*
	 * Indexed by block number. Adding a block takes the refill lock; removing one
	 * takes the rewrite lock too.
	 */
	struct sdepot_block __rcu **blocks;
	u32 max_blocks;
	u32 max_size;				/* of a block */
	struct sdepot_block __rcu *open;	/* takes the writes */
	atomic_long_t loose;			/* bytes of blocks that await packing */
	/*
	 * For each hash of an address, two indexes that were given to such an address: the
	 * first and the latest. A hint may be stale or lost in a race, which only stores
	 * an address twice. But the first hint of address 0 must stay index 0, or that
	 * address could match a cell that is claimed and not yet written.
	 */
	u32 *hints;
	u32 hint_bits;
	u32 nr_blocks;				/* changes under the refill lock */
	struct mutex *refill_lock;		/* the depot's, for assertions */
};

/* NULL if the number is free. The caller is an RCU reader, or holds either of the depot's locks. */
static __always_inline struct sdepot_block *sdepot_block(const struct sdepot_store *store, u32 n)
{
	return rcu_dereference_raw(store->blocks[n]);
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

/* A record's place is its block's number, then its offset. It is never 0. */
static __always_inline struct sdepot_block *sdepot_block_at(const struct sdepot_store *store,
							    u32 place)
{
	return sdepot_block(store, place >> SDEPOT_OFFSET_BITS);
}

static __always_inline struct sdepot_record *sdepot_record_at(struct sdepot_block *block, u32 place)
{
	return (struct sdepot_record *)((u16 *)block + (place & (BIT(SDEPOT_OFFSET_BITS) - 1)));
}

static inline u32 sdepot_block_nr_addrs(const struct sdepot_block *block)
{
	return atomic_read(&block->cursor) & (BIT(SDEPOT_INDEX_BITS) - 1);
}

static __always_inline bool sdepot_store_equal(const struct sdepot_store *store, u32 place,
					       const unsigned long *frames, size_t nr)
{
	struct sdepot_block *block = sdepot_block_at(store, place);
	const struct sdepot_record *record = sdepot_record_at(block, place);
	const u16 *index = record->index;

	if (unlikely(record->nr != nr))
		return false;
#define ALL_SAME(i, j, k, l) likely(SAME(i) && SAME(j) && SAME(k) && SAME(l))
	/* Test the block and not the record, because that branch is predictable. */
	if (unlikely(block->shares)) {
		struct sdepot_halves halves = sdepot_record_halves(record);

#define SAME(i) (block->addr[sdepot_halves_index(halves, i)] == frames[i])
		return sdepot_by_fours(nr, ALL_SAME);
#undef SAME
	}
#define SAME(i) (block->addr[index[i]] == frames[i])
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
size_t sdepot_store_next_size(const struct sdepot_store *store, const struct sdepot_budget *budget);
bool sdepot_store_insert(struct sdepot_store *store, struct sdepot_block *block);
void sdepot_store_remove(struct sdepot_store *store, const struct sdepot_block *block);
bool sdepot_store_short_of_numbers(const struct sdepot_store *store,
				   const struct sdepot_budget *budget);
bool sdepot_store_extend(struct sdepot_store *store, void *mem, size_t size, bool open_now);
size_t sdepot_block_used(const struct sdepot_block *block);

#endif /* _SDEPOT_STORE_H */
