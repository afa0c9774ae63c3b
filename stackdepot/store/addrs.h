/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An address table holds each address once, for all the blocks that use it:
 *
 *   | header | addresses -> | retired bits | live bits | hints |
 *
 * It never grows or moves. When it is full, new blocks get another, so 16-bit indexes are
 * always enough. It is freed, with its kept names, when its last block is.
 */
#ifndef _SDEPOT_ADDRS_H
#define _SDEPOT_ADDRS_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/rcupdate.h>

struct sdepot_addrs {
	/*
	 * An open-addressed hash table of indexes, in which 0 is an empty cell. A hint that
	 * is lost in a race only stores an address twice. NULL in a table that packing made.
	 */
	u16 *hints;
	u32 hint_bits;
	u32 max;		/* addresses that fit */
	/*
	 * A bit for each address whose code has been unloaded; never cleared. No new
	 * record indexes such an address, and @names has the name that it had.
	 */
	unsigned long *retired;
	bool any_retired;	/* set before the first bit */
	struct sdepot_name_list __rcu *names;

	/* These change under the refill lock. */
	struct sdepot_addrs __rcu *next;	/* in the store's list */
	u32 users;		/* blocks */
	u32 size;

	/* Under the rewrite lock. Compaction fills in all but the first two. */
	bool retiring;		/* has records to take off their chains */
	bool evicted;		/* a stack that used it was evicted, so addresses may be dead */
	bool open;		/* a block that takes writes uses it */
	u32 nr_live;		/* addresses that stacks use; valid only if @evicted */
	unsigned long *live;	/* a bit for each of those */
	struct sdepot_block *sealed;	/* the list of its sealed blocks */

	atomic_t nr ____cacheline_aligned;
	/* Claimed by raising @nr, 0 until written, and then constant. Index 0 is address 0. */
	unsigned long addr[] ____cacheline_aligned;
};

static inline u32 sdepot_addrs_count(const struct sdepot_addrs *addrs)
{
	return atomic_read(&addrs->nr);
}

static inline u32 sdepot_addrs_room(const struct sdepot_addrs *addrs)
{
	return addrs->max - sdepot_addrs_count(addrs);
}

/* At most how many addresses the stacks used when compaction last looked. */
static inline u32 sdepot_addrs_live(const struct sdepot_addrs *addrs)
{
	return addrs->evicted ? addrs->nr_live : sdepot_addrs_count(addrs);
}

size_t sdepot_addrs_size(u32 max);
struct sdepot_addrs *sdepot_addrs_init_full(void *mem, u32 nr);
struct sdepot_addrs *sdepot_addrs_init_open(void *mem, size_t size);
bool sdepot_addrs_index(struct sdepot_addrs *addrs, u16 *indexes, const unsigned long *frames,
			size_t nr);

#endif /* _SDEPOT_ADDRS_H */
