/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash table, and the directory from id to record.
 *
 * The low bits of a hash pick one of eight partitions, each with its own buckets
 * and its own sequence of ids. An id is the sequence number, then the partition,
 * so ids are dense and index the directory as they are.
 *
 * The table grows by linear hashing: one bucket is split at a time, in place.
 * Chains only ever link from newer to older, so a reader who meets a split ends
 * its walk, though it may miss. A miss is confirmed under the lock.
 */
#ifndef _SDEPOT_TABLE_H
#define _SDEPOT_TABLE_H

#include "bucket.h"
#include "store.h"

#define SDEPOT_PARTITIONS	8
#define SDEPOT_CHUNK		SZ_16K	/* slots and buckets come in pieces of this size */
#define SDEPOT_CHUNK_SLOTS	(SDEPOT_CHUNK / sizeof(struct sdepot_slot))
#define SDEPOT_CHUNK_BUCKETS	(SDEPOT_CHUNK / sizeof(struct sdepot_bucket))

struct sdepot_slot {
	/* Under @id_mask, the next id in the chain; above it, those bits of our hash. */
	u32 link;
	u32 place;	/* 0 until the record is whole, and then constant */
};

struct sdepot_table {
	struct sdepot_seed seed;
	u32 id_mask;			/* covers as many stacks as the budget could hold */
	/* These rise under the refill lock, after what they cover is ready. */
	u32 nr_buckets;			/* in use */
	u32 max_buckets;		/* allocated */
	u32 nr_slots;
	struct sdepot_bucket **buckets;
	struct sdepot_slot **slots;
	struct {
		atomic_t next_id;	/* below @nr_slots if the partition has room */
	} ____cacheline_aligned partitions[SDEPOT_PARTITIONS];
	atomic_long_t duplicates;
};

static __always_inline struct sdepot_slot *sdepot_slot(const struct sdepot_table *table,
						       sdepot_id_t id)
{
	return &table->slots[id / SDEPOT_CHUNK_SLOTS][id % SDEPOT_CHUNK_SLOTS];
}

static __always_inline struct sdepot_bucket *sdepot_bucket(const struct sdepot_table *table, u32 n)
{
	return &table->buckets[n / SDEPOT_CHUNK_BUCKETS][n % SDEPOT_CHUNK_BUCKETS];
}

static __always_inline struct sdepot_bucket *sdepot_bucket_for(const struct sdepot_table *table,
							       u32 hash)
{
	/* Pairs with split(). */
	u32 nr = smp_load_acquire(&table->nr_buckets);
	u32 half = BIT(__fls(nr)), low = hash & (half - 1), high = low | (hash & half);

	return sdepot_bucket(table, high < nr ? high : low);
}

static __always_inline u32 sdepot_table_nr_slots(const struct sdepot_table *table)
{
	/* Pairs with sdepot_table_extend_slots(). */
	return smp_load_acquire(&table->nr_slots);
}

/* Where the record of any @id is, or 0 if there is none. */
static __always_inline u32 sdepot_table_place(const struct sdepot_table *table, sdepot_id_t id)
{
	if (unlikely(id >= sdepot_table_nr_slots(table)))
		return 0;
	/* Pairs with add(). */
	return smp_load_acquire(&sdepot_slot(table, id)->place);
}

static __always_inline sdepot_id_t sdepot_table_find(const struct sdepot_table *table,
						     const struct sdepot_store *store, u32 hash,
						     const unsigned long *frames, size_t nr)
{
	sdepot_id_t id = sdepot_bucket_head(sdepot_bucket_for(table, hash));

	while (likely(id)) {
		const struct sdepot_slot *slot = sdepot_slot(table, id);
		/* What lies further down was published before the head that we read. */
		u32 link = READ_ONCE(slot->link);

		if ((link ^ hash) <= table->id_mask &&
		    likely(sdepot_store_equal(store, slot->place, frames, nr)))
			break;
		id = link & table->id_mask;
	}
	return id;
}

int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget);
void sdepot_table_free(struct sdepot_table *table);
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, struct sdepot_store *store, u32 hash,
				const unsigned long *frames, unsigned int nr);
bool sdepot_table_unlink(struct sdepot_table *table, const struct sdepot_store *store,
			 sdepot_id_t id);
sdepot_id_t sdepot_table_end(const struct sdepot_table *table);
u32 sdepot_table_count(const struct sdepot_table *table);

bool sdepot_table_wants_slots(const struct sdepot_table *table, sdepot_id_t id);
void sdepot_table_extend_slots(struct sdepot_table *table, struct sdepot_slot *chunk);
bool sdepot_table_wants_buckets(const struct sdepot_table *table);
void sdepot_table_extend_buckets(struct sdepot_table *table, struct sdepot_bucket *chunk);
void sdepot_table_spread(struct sdepot_table *table, const struct sdepot_store *store);

/* The id that a new stack with @hash would get. */
static inline sdepot_id_t sdepot_table_next_id(const struct sdepot_table *table, u32 hash)
{
	return atomic_read(&table->partitions[hash % SDEPOT_PARTITIONS].next_id);
}

#endif /* _SDEPOT_TABLE_H */
