/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash table, from frames to a slot. Each partition grows and shrinks by linear hashing:
 * one bucket is split or merged at a time, in place. Neither reorders a chain, so a lockless
 * search always terminates, though it may miss a stack. An insert repeats the search under
 * the bucket's lock.
 *
 *   a link:           | tag    | next slot  |
 *   a bucket's head:  | filter | first slot |
 *
 * The filter has a bit set for the tag of each stack in the chain, so most new stacks need not
 * walk it. A removal leaves its bit set.
 */
#ifndef _SDEPOT_TABLE_H
#define _SDEPOT_TABLE_H

#include "hash.h"
#include "ids.h"
#include "../store/store.h"

/* The lowest bits of a hash pick the partition, and those from here up pick the bucket. */
#define SDEPOT_BUCKET_SHIFT 3

struct sdepot_table {
	struct sdepot_seed seed;
	u32 seq_mask;		/* of the sequence number in a link */
	u32 tag_factor;
	struct sdepot_ids ids;
	struct sdepot_store store;
	atomic_long_t duplicates;
	struct mutex *rewrite_lock;	/* the depot's */
};

/* A stack that is being saved. */
struct sdepot_key {
	const unsigned long *frames;
	unsigned int nr;
	u32 hash;
	bool counted;
};

static __always_inline struct sdepot_key sdepot_key(const struct sdepot_table *table,
						    const unsigned long *frames, unsigned int nr,
						    bool counted)
{
	return (struct sdepot_key){ frames, nr, sdepot_hash(&table->seed, frames, NULL, nr),
				    counted };
}

static __always_inline struct sdepot_bucket *sdepot_bucket_for(const struct sdepot_partition *p,
							       u32 hash)
{
	/* Pairs with split() and merge(). */
	u32 nr = smp_load_acquire(&p->nr_buckets), bits = hash >> SDEPOT_BUCKET_SHIFT;
	u32 half = BIT(__fls(nr)), low = bits & (half - 1), high = low | (bits & half);

	return sdepot_bucket(p, high < nr ? high : low);
}

/*
 * The tag is the result's bits above @seq_mask: hash bits that later splits will need. With it
 * a search skips the records of most other stacks, and a split seldom has to rehash.
 */
static __always_inline u32 sdepot_tag(const struct sdepot_table *table, u32 hash)
{
	return (hash >> SDEPOT_BUCKET_SHIFT) * table->tag_factor;
}

/* The stack in @slot. The caller is an RCU reader, or holds the rewrite lock. */
static __always_inline struct sdepot_stack sdepot_stack_in(const struct sdepot_table *table,
							   const struct sdepot_slot *slot)
{
	return sdepot_stack_at(&table->store, sdepot_slot_place(slot));
}

/* The filter's bit for a tag or a link. 0 in the largest depots, where some do not fit. */
static __always_inline u32 sdepot_filter_bit(const struct sdepot_table *table, u32 tag)
{
	return (BIT(30) >> (tag >> 29)) & ~table->seq_mask;
}

/*
 * The first slot that has the tag of @hash, or 0. @head is that of a bucket, or a slot to start
 * from under a filter of all ones.
 */
static __always_inline u32 sdepot_chain_find(const struct sdepot_table *table,
					     const struct sdepot_partition *p, u32 head, u32 hash)
{
	u32 tag = sdepot_tag(table, hash), seq = head & table->seq_mask;

	if (unlikely(sdepot_filter_bit(table, tag) & ~head))
		return 0;
	while (likely(seq)) {
		/* Pairs with relink(). */
		u32 link = smp_load_acquire(sdepot_link(p, seq));

		if (likely((link ^ tag) <= table->seq_mask))
			break;
		seq = link & table->seq_mask;
	}
	return seq;
}

/* The first slot in the bucket of @hash that has its tag, or 0. Needs only RCU. */
static __always_inline u32 sdepot_table_candidate(const struct sdepot_table *table,
						  const struct sdepot_partition *p, u32 hash)
{
	return sdepot_chain_find(table, p, sdepot_bucket_head(sdepot_bucket_for(p, hash)), hash);
}

/*
 * If slot @seq of @p holds the frames of @key, take a reference or pin the stack as @key asks,
 * and return its id. Otherwise, or if it has just been evicted, return 0.
 */
static __always_inline sdepot_id_t sdepot_table_match(struct sdepot_table *table,
						      const struct sdepot_partition *p, u32 seq,
						      struct sdepot_key key)
{
	struct sdepot_slot *slot = sdepot_partition_slot(p, seq);
	u32 n = sdepot_slot_number(&table->ids, p, seq);

	if (unlikely(!sdepot_stack_equal(sdepot_stack_in(table, slot), key.frames, key.nr)))
		return 0;
	return sdepot_ids_get(&table->ids, slot, n, key.counted);
}

int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget,
		      struct mutex *refill_lock, struct mutex *rewrite_lock);
void sdepot_table_free(struct sdepot_table *table);
sdepot_id_t sdepot_table_search(struct sdepot_table *table, const struct sdepot_key *key);
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, const struct sdepot_key *key);
bool sdepot_table_unlink(struct sdepot_table *table, u32 n);
bool sdepot_table_evict(struct sdepot_table *table, u32 n);
void sdepot_table_grow(struct sdepot_table *table, struct sdepot_partition *p,
		       const struct sdepot_growth *growth);
void sdepot_table_shrink(struct sdepot_table *table, struct sdepot_budget *budget);

#endif /* _SDEPOT_TABLE_H */
