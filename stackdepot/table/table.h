/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash table, from frames to a slot. It grows and shrinks by linear hashing: one
 * bucket is split or merged at a time, in place. Neither reorders a chain, so a lockless
 * search always terminates, though it may miss a stack. An insert repeats the search under
 * the bucket's lock.
 */
#ifndef _SDEPOT_TABLE_H
#define _SDEPOT_TABLE_H

#include "hash.h"
#include "ids.h"
#include "../store/store.h"

struct sdepot_table {
	struct sdepot_seed seed;
	u32 nr_buckets;		/* changes under the refill lock and a bucket's lock */
	u32 tag_factor;
	struct sdepot_store store;
	struct sdepot_ids ids;
	atomic_long_t duplicates;
	struct mutex *rewrite_lock;	/* the depot's, for assertions */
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

static __always_inline struct sdepot_bucket *sdepot_bucket(const struct sdepot_table *table, u32 n)
{
	return &table->ids.chunks[n / SDEPOT_CHUNK_SLOTS]->buckets[n % SDEPOT_CHUNK_SLOTS];
}

static __always_inline struct sdepot_bucket *sdepot_bucket_for(const struct sdepot_table *table,
							       u32 hash)
{
	/* Pairs with split() and merge(). */
	u32 nr = smp_load_acquire(&table->nr_buckets);
	u32 half = BIT(__fls(nr)), low = hash & (half - 1), high = low | (hash & half);

	return sdepot_bucket(table, high < nr ? high : low);
}

/*
 * The tag is the result's bits above the mask: the highest hash bits that can select a
 * bucket. With it a search skips the records of most other stacks, and a split seldom has
 * to rehash.
 */
static __always_inline u32 sdepot_tag(const struct sdepot_table *table, u32 hash)
{
	return hash * table->tag_factor;
}

/*
 * Search the chain from slot @n for @key, and take a reference or pin the stack as @key
 * asks. Return its id, or else 0 with @last pointing to the chain's last link.
 */
static __always_inline sdepot_id_t sdepot_table_search(struct sdepot_table *table, u32 n,
						       struct sdepot_key key, u32 **last)
{
	u32 tag = sdepot_tag(table, key.hash);

	while (likely(n)) {
		struct sdepot_slot *slot = sdepot_slot(&table->ids, n);
		/* Pairs with relink(). */
		u32 link = smp_load_acquire(&slot->link);

		if ((link ^ tag) <= table->ids.mask &&
		    likely(sdepot_store_equal(&table->store, sdepot_slot_place(slot), key.frames,
					      key.nr)))
			return sdepot_ids_get(&table->ids, slot, n, key.counted);
		*last = &slot->link;
		n = link & table->ids.mask;
	}
	return 0;
}

/* Search for @key with no lock, under RCU. Return as sdepot_table_search() does. */
static __always_inline sdepot_id_t sdepot_table_hit(struct sdepot_table *table,
						    struct sdepot_key key)
{
	u32 *last;

	return sdepot_table_search(table, sdepot_bucket_head(sdepot_bucket_for(table, key.hash)),
				   key, &last);
}

/* The stack in @slot. The caller is an RCU reader, or holds the rewrite lock. */
static __always_inline struct sdepot_stack sdepot_stack_in(const struct sdepot_table *table,
							   const struct sdepot_slot *slot)
{
	u32 place = sdepot_slot_place(slot);
	struct sdepot_block *block = sdepot_block_at(&table->store, place);

	return (struct sdepot_stack){ block, sdepot_record_at(block, place) };
}

int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget,
		      struct mutex *refill_lock, struct mutex *rewrite_lock);
void sdepot_table_free(struct sdepot_table *table);
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, const struct sdepot_key *key);
bool sdepot_table_unlink(struct sdepot_table *table, u32 n);
bool sdepot_table_evict(struct sdepot_table *table, u32 n);
void sdepot_table_resize(struct sdepot_table *table, u32 nr_buckets);

#endif /* _SDEPOT_TABLE_H */
