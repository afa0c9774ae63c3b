// SPDX-License-Identifier: GPL-2.0
/* Everything that changes the table: inserts, removals and growth. */
#include <linux/irqflags.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "table.h"

/* A slot, a bucket and a record of one frame. */
#define MIN_STACK_BYTES	16

static sdepot_id_t next_in_chain(const struct sdepot_table *table, sdepot_id_t id)
{
	return READ_ONCE(sdepot_slot(table, id)->link) & table->id_mask;
}

/* Make @next follow @prev, or with no @prev make it the @head. */
static void relink(const struct sdepot_table *table, sdepot_id_t *head, sdepot_id_t prev,
		   sdepot_id_t next)
{
	if (prev) {
		struct sdepot_slot *slot = sdepot_slot(table, prev);

		WRITE_ONCE(slot->link, (slot->link & ~table->id_mask) | next);
	} else {
		*head = next;
	}
}

static u32 rehash(const struct sdepot_table *table, const struct sdepot_store *store,
		  sdepot_id_t id)
{
	u32 place = sdepot_slot(table, id)->place;
	struct sdepot_block *block = sdepot_block_at(store, place);
	const struct sdepot_record *record = sdepot_record_at(block, place);

	return sdepot_hash(&table->seed, block->addr, record->index, record->nr);
}

/* The locked bucket for @hash, or NULL. Interrupts are off. */
static struct sdepot_bucket *trylock_hash(const struct sdepot_table *table, u32 hash)
{
	for (;;) {
		struct sdepot_bucket *bucket = sdepot_bucket_for(table, hash);

		if (!sdepot_bucket_trylock(bucket))
			return NULL;
		if (likely(bucket == sdepot_bucket_for(table, hash)))
			return bucket;
		/* A split moved @hash, which can happen once for each doubling. */
		sdepot_bucket_unlock(bucket, sdepot_bucket_head(bucket));
	}
}

/* For callers who may sleep, and so can outwait any holder. */
static struct sdepot_bucket *lock_hash(const struct sdepot_table *table, u32 hash)
{
	for (;;) {
		struct sdepot_bucket *bucket;

		cond_resched();
		local_irq_disable();
		bucket = trylock_hash(table, hash);
		if (bucket)
			return bucket;
		local_irq_enable();
	}
}

static void unlock_hash(struct sdepot_bucket *bucket, sdepot_id_t head)
{
	sdepot_bucket_unlock(bucket, head);
	local_irq_enable();
}

/* Store a stack under a new id that leads on to @next, or return 0. Needs no lock. */
static sdepot_id_t add(struct sdepot_table *table, struct sdepot_store *store, u32 hash,
		       const unsigned long *frames, unsigned int nr, sdepot_id_t next)
{
	atomic_t *next_id = &table->partitions[hash % SDEPOT_PARTITIONS].next_id;
	int id = atomic_read(next_id);
	struct sdepot_slot *slot;
	u32 place = 0;

	/* The id comes last, so that every id taken names a stack. */
	do {
		if (id >= sdepot_table_nr_slots(table))
			return 0;
		place = place ?: sdepot_store_add(store, frames, nr);
		if (!place)
			return 0;
	} while (!atomic_try_cmpxchg(next_id, &id, id + SDEPOT_PARTITIONS));

	slot = sdepot_slot(table, id);
	slot->link = (hash & ~table->id_mask) | next;
	/* Pairs with sdepot_table_place(). */
	smp_store_release(&slot->place, place);
	return id;
}

/*
 * The id of a stack that a search without the lock has missed, or 0 if it is new
 * and there is no room. With interrupts off throughout, this is also an RCU read
 * section, which retire() in names.c relies on.
 */
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, struct sdepot_store *store, u32 hash,
				const unsigned long *frames, unsigned int nr)
{
	struct sdepot_bucket *bucket;
	unsigned long flags;
	sdepot_id_t id;

	local_irq_save(flags);
	bucket = trylock_hash(table, hash);
	id = sdepot_table_find(table, store, hash, frames, nr);
	if (likely(bucket)) {
		sdepot_id_t head = sdepot_bucket_head(bucket);

		if (!id) {
			id = add(table, store, hash, frames, nr, head);
			head = id ?: head;
		}
		sdepot_bucket_unlock(bucket, head);
	} else if (!id) {
		/* On no chain it will never be hit, but it is not lost. */
		id = add(table, store, hash, frames, nr, 0);
		if (id)
			atomic_long_inc(&table->duplicates);
	}
	local_irq_restore(flags);
	return id;
}

/* Let no later save hit @id, which stays valid. Sleeps. */
bool sdepot_table_unlink(struct sdepot_table *table, const struct sdepot_store *store,
			 sdepot_id_t id)
{
	struct sdepot_bucket *bucket = lock_hash(table, rehash(table, store, id));
	sdepot_id_t head = sdepot_bucket_head(bucket), prev = 0, at;

	for (at = head; at && at != id; at = next_in_chain(table, at))
		prev = at;
	if (at)
		relink(table, &head, prev, next_in_chain(table, id));
	unlock_hash(bucket, head);
	return at;
}

/* Bring one more bucket into use, and deal its older twin's chain between the two. */
static void split(struct sdepot_table *table, const struct sdepot_store *store)
{
	u32 new = table->nr_buckets, bit = rounddown_pow_of_two(new);
	struct sdepot_bucket *old = lock_hash(table, new - bit);
	sdepot_id_t head[2] = {}, tail[2] = {}, id;

	for (id = sdepot_bucket_head(old); id; id = next_in_chain(table, id)) {
		bool moves = rehash(table, store, id) & bit;

		relink(table, &head[moves], tail[moves], id);
		tail[moves] = id;
	}
	relink(table, &head[0], tail[0], 0);
	relink(table, &head[1], tail[1], 0);

	sdepot_bucket_publish(sdepot_bucket(table, new), head[1]);
	/* Pairs with sdepot_bucket_for(). Under the lock, for trylock_hash()'s second look. */
	smp_store_release(&table->nr_buckets, new + 1);
	unlock_hash(old, head[0]);
}

/* Split until there is a bucket for each slot, if that many are allocated. Sleeps. */
void sdepot_table_spread(struct sdepot_table *table, const struct sdepot_store *store)
{
	while (table->nr_buckets < min(table->max_buckets, table->nr_slots))
		split(table, store);
}

/* Above every id that has been issued. */
sdepot_id_t sdepot_table_end(const struct sdepot_table *table)
{
	sdepot_id_t end = 0;
	u32 i;

	for (i = 0; i < SDEPOT_PARTITIONS; i++)
		end = max(end, sdepot_table_next_id(table, i));
	return end;
}

u32 sdepot_table_count(const struct sdepot_table *table)
{
	u32 count = 0, i;

	for (i = 0; i < SDEPOT_PARTITIONS; i++)
		count += sdepot_table_next_id(table, i) / SDEPOT_PARTITIONS - 1;
	return count;
}

/* Whether too few slots are left after @id. The reserve keeps pace with the store's. */
bool sdepot_table_wants_slots(const struct sdepot_table *table, sdepot_id_t id)
{
	u32 nr = sdepot_table_nr_slots(table);

	return id + clamp_t(u32, nr / 4, SDEPOT_CHUNK_SLOTS / 4, SDEPOT_CHUNK_SLOTS) > nr &&
	       nr <= table->id_mask;
}

void sdepot_table_extend_slots(struct sdepot_table *table, struct sdepot_slot *chunk)
{
	table->slots[table->nr_slots / SDEPOT_CHUNK_SLOTS] = chunk;
	/* Pairs with sdepot_table_nr_slots(). */
	smp_store_release(&table->nr_slots, table->nr_slots + SDEPOT_CHUNK_SLOTS);
}

bool sdepot_table_wants_buckets(const struct sdepot_table *table)
{
	return READ_ONCE(table->max_buckets) < sdepot_table_nr_slots(table);
}

void sdepot_table_extend_buckets(struct sdepot_table *table, struct sdepot_bucket *chunk)
{
	table->buckets[table->max_buckets / SDEPOT_CHUNK_BUCKETS] = chunk;
	WRITE_ONCE(table->max_buckets, table->max_buckets + SDEPOT_CHUNK_BUCKETS);
}

/* The first refill adds the first chunks. */
int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget)
{
	size_t ids = roundup_pow_of_two(budget->max / MIN_STACK_BYTES);
	u32 i;

	get_random_bytes(&table->seed, sizeof(table->seed));
	table->id_mask = ids - 1;
	table->nr_buckets = SDEPOT_CHUNK_BUCKETS;
	/* Sequences start at 1, so no id is 0. */
	for (i = 0; i < SDEPOT_PARTITIONS; i++)
		atomic_set(&table->partitions[i].next_id, SDEPOT_PARTITIONS + i);

	table->slots = sdepot_budget_zalloc(budget, ids / SDEPOT_CHUNK_SLOTS * sizeof(void *),
					    GFP_KERNEL);
	table->buckets = sdepot_budget_zalloc(budget, ids / SDEPOT_CHUNK_BUCKETS * sizeof(void *),
					      GFP_KERNEL);
	return table->slots && table->buckets ? 0 : -ENOMEM;
}

void sdepot_table_free(struct sdepot_table *table)
{
	u32 i;

	for (i = 0; i < table->nr_slots / SDEPOT_CHUNK_SLOTS; i++)
		kvfree(table->slots[i]);
	for (i = 0; i < table->max_buckets / SDEPOT_CHUNK_BUCKETS; i++)
		kvfree(table->buckets[i]);
	kvfree(table->slots);
	kvfree(table->buckets);
}
