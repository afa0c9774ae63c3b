/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The block store. A block holds each address that its records need once, so
 * that a record is a list of 16-bit indexes:
 *
 *   | header | addresses -> | free | <- records | retired bits |
 *
 * Nothing in a block refers to another, so the indexes never run out.
 */
#ifndef _SDEPOT_STORE_H
#define _SDEPOT_STORE_H

#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/sizes.h>

#include "budget.h"
#include "hash.h"

#define SDEPOT_BLOCK_MIN	SZ_4K	/* holds the worst record */
#define SDEPOT_BLOCK_MAX	(sizeof(long) * SZ_32K)
#define SDEPOT_OFFSET_BITS	17	/* of a record in its block, in u16s */
#define SDEPOT_INDEX_BITS	15	/* of an address in its block */

struct sdepot_record {
	u8 nr;
	bool cut;	/* by any save, since it made no difference to the id */
	u16 index[];
};

struct sdepot_block {
	/* Both ends of the free space in one word: lowest record's offset, then address count. */
	atomic_t cursor;
	u32 size;
	/*
	 * A bit for each address whose code has gone, set for good. No new record
	 * uses such an address, and @names is where to find what it was.
	 */
	unsigned long *retired;
	struct sdepot_names __rcu *names;
	bool retiring;	/* under the registry's lock: has records to take off their chains */
	/* Claimed by @cursor, 0 until written, and then constant. */
	unsigned long addr[] ____cacheline_aligned;
};

struct sdepot_store {
	struct sdepot_block **blocks;	/* constant below @nr_blocks */
	u32 nr_blocks;			/* rises under the refill lock */
	u32 max_blocks;
	u32 max_size;			/* of a block */
	atomic_t open;			/* the block that takes writes; any after it is spare */
	/*
	 * For each hash of an address, the last two indexes given to one. Only hints:
	 * they may be stale or lost in a race, at the cost of an address held twice.
	 */
	u32 *hints;
	u32 hint_bits;
};

/* A record's place is its block's number, then its offset. It is never 0. */
static __always_inline struct sdepot_block *sdepot_block_at(const struct sdepot_store *store,
							    u32 place)
{
	return store->blocks[place >> SDEPOT_OFFSET_BITS];
}

static __always_inline struct sdepot_record *sdepot_record_at(struct sdepot_block *block, u32 place)
{
	return (struct sdepot_record *)((u16 *)block + (place & (BIT(SDEPOT_OFFSET_BITS) - 1)));
}

static inline u32 sdepot_block_nr_addrs(const struct sdepot_block *block)
{
	return atomic_read(&block->cursor) & (BIT(SDEPOT_INDEX_BITS) - 1);
}

static inline u32 sdepot_store_nr_blocks(const struct sdepot_store *store)
{
	/* Pairs with sdepot_store_extend(). */
	return smp_load_acquire(&store->nr_blocks);
}

static __always_inline bool sdepot_store_equal(const struct sdepot_store *store, u32 place,
					       const unsigned long *frames, size_t nr)
{
	struct sdepot_block *block = sdepot_block_at(store, place);
	const struct sdepot_record *record = sdepot_record_at(block, place);
	unsigned long diff = 0;

	if (unlikely(record->nr != nr))
		return false;
#define DIFF(i) (block->addr[record->index[i]] ^ frames[i])
#define COMPARE(i, j, k, l) (diff |= DIFF(i) | DIFF(j) | DIFF(k) | DIFF(l))
	sdepot_by_fours(nr, COMPARE);
#undef COMPARE
#undef DIFF
	return !diff;
}

int sdepot_store_init(struct sdepot_store *store, struct sdepot_budget *budget);
void sdepot_store_free(struct sdepot_store *store);
u32 sdepot_store_add(struct sdepot_store *store, const unsigned long *frames, unsigned int nr);
bool sdepot_store_has_room(const struct sdepot_store *store);
size_t sdepot_store_wants(const struct sdepot_store *store, size_t room);
void sdepot_store_extend(struct sdepot_store *store, void *mem, size_t size);

#endif /* _SDEPOT_STORE_H */
