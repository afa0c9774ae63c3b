// SPDX-License-Identifier: GPL-2.0
/* Everything that changes the chains: inserts, removals, splits and merges. */
#include <linux/irqflags.h>
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/sched.h>

#include "table.h"

static u32 next_in_chain(const struct sdepot_table *table, u32 n)
{
	return READ_ONCE(sdepot_slot(&table->ids, n)->link) & table->ids.mask;
}

/* Make @next follow @prev, or with no @prev make it the @head. */
static void relink(const struct sdepot_table *table, u32 *head, u32 prev, u32 next)
{
	if (prev) {
		struct sdepot_slot *slot = sdepot_slot(&table->ids, prev);

		/* After a merge, @next may be newer than a reader's head. Pairs with sdepot_table_hit(). */
		smp_store_release(&slot->link, (READ_ONCE(slot->link) & ~table->ids.mask) | next);
	} else {
		*head = next;
	}
}

static u32 rehash(const struct sdepot_table *table, u32 n)
{
	struct sdepot_stack stack = sdepot_stack_in(table, sdepot_slot(&table->ids, n));

	return sdepot_hash(&table->seed, stack.block->addr, stack.record, stack.record->nr);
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
		/* A resize moved @hash, which can happen once for each doubling. */
		sdepot_bucket_unlock(bucket, sdepot_bucket_head(bucket));
	}
}

/* For callers who may sleep, and so can outwait any holder. */
static struct sdepot_bucket *lock_hash(const struct sdepot_table *table, u32 hash)
{
	for (;;) {
		struct sdepot_bucket *bucket;

		local_irq_disable();
		bucket = trylock_hash(table, hash);
		if (bucket)
			return bucket;
		local_irq_enable();
		cond_resched();
	}
}

static void unlock_hash(struct sdepot_bucket *bucket, u32 head)
{
	sdepot_bucket_unlock(bucket, head);
	local_irq_enable();
}

/* Store a stack in a slot that leads on to @next, or return 0. Needs no lock. */
static sdepot_id_t add(struct sdepot_table *table, const struct sdepot_key *key, u32 next)
{
	struct sdepot_ids *ids = &table->ids;
	u32 place, n;

	/* A slot cannot be handed back, so it comes last. This keeps records from going to waste. */
	if (!atomic_read(&ids->partitions[key->hash % SDEPOT_PARTITIONS].free) &&
	    sdepot_ids_nr_free(ids) <= 0)
		return 0;
	place = sdepot_store_add(&table->store, key->frames, key->nr);
	n = place ? sdepot_ids_take(ids, key->hash) : 0;
	if (!n)
		return 0;
	WRITE_ONCE(sdepot_slot(ids, n)->link, (key->hash & ~ids->mask) | next);
	return sdepot_ids_issue(ids, n, place, key->counted);
}

/*
 * The id of a stack that a search without the lock has missed, or 0 if it is new
 * and there is no room. Under RCU.
 */
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, const struct sdepot_key *key)
{
	struct sdepot_bucket *bucket;
	unsigned long flags;
	sdepot_id_t id;

	local_irq_save(flags);
	bucket = trylock_hash(table, key->hash);
	id = sdepot_table_hit(table, key);
	if (likely(bucket)) {
		u32 head = sdepot_bucket_head(bucket);

		if (!id) {
			id = add(table, key, head);
			head = id ? id & table->ids.mask : head;
		}
		sdepot_bucket_unlock(bucket, head);
	} else if (!id) {
		/* On no chain it will never be hit, but it is not lost. */
		id = add(table, key, 0);
		if (id)
			atomic_long_inc(&table->duplicates);
	}
	local_irq_restore(flags);
	return id;
}

/* Take slot @n off the chain at @head. Return whether it was on it. */
static bool unchain(const struct sdepot_table *table, u32 *head, u32 n)
{
	u32 prev = 0, at;

	for (at = *head; at && at != n; at = next_in_chain(table, at))
		prev = at;
	if (at)
		relink(table, head, prev, next_in_chain(table, n));
	return at;
}

/* Let no later save hit the stack in slot @n, whose id stays valid. Under the rewrite lock. */
bool sdepot_table_unlink(struct sdepot_table *table, u32 n)
{
	struct sdepot_bucket *bucket = lock_hash(table, rehash(table, n));
	u32 head = sdepot_bucket_head(bucket);
	bool was_linked = unchain(table, &head, n);

	unlock_hash(bucket, head);
	return was_linked;
}

/* Be rid of the stack in slot @n if nobody uses it. Under the rewrite lock. */
bool sdepot_table_evict(struct sdepot_table *table, u32 n)
{
	struct sdepot_bucket *bucket = lock_hash(table, rehash(table, n));
	u32 head = sdepot_bucket_head(bucket);
	bool vacated = sdepot_ids_vacate(&table->ids, n);

	if (vacated)
		unchain(table, &head, n);
	unlock_hash(bucket, head);
	return vacated;
}

/* Bring one more bucket into use, and deal its older twin's chain between the two. */
static void split(struct sdepot_table *table)
{
	u32 new = table->nr_buckets, bit = rounddown_pow_of_two(new);
	struct sdepot_bucket *old = lock_hash(table, new - bit);
	u32 head[2] = {}, tail[2] = {}, n;

	for (n = sdepot_bucket_head(old); n; n = next_in_chain(table, n)) {
		bool moves = rehash(table, n) & bit;

		relink(table, &head[moves], tail[moves], n);
		tail[moves] = n;
	}
	relink(table, &head[0], tail[0], 0);
	relink(table, &head[1], tail[1], 0);

	sdepot_bucket_publish(sdepot_bucket(table, new), head[1]);
	/* Pairs with sdepot_bucket_for(). Under the lock, for trylock_hash()'s second look. */
	smp_store_release(&table->nr_buckets, new + 1);
	unlock_hash(old, head[0]);
}

/* Hang the last bucket's chain on the end of its twin's, unless that is locked just now. */
static void merge(struct sdepot_table *table)
{
	u32 last = table->nr_buckets - 1, head, tail = 0, n;
	struct sdepot_bucket *twin = sdepot_bucket(table, last - rounddown_pow_of_two(last));
	struct sdepot_bucket *bucket = lock_hash(table, last);

	if (sdepot_bucket_trylock(twin)) {
		head = sdepot_bucket_head(twin);
		for (n = head; n; n = next_in_chain(table, n))
			tail = n;
		relink(table, &head, tail, sdepot_bucket_head(bucket));
		/* As in split(). */
		smp_store_release(&table->nr_buckets, last);
		sdepot_bucket_unlock(twin, head);
	}
	unlock_hash(bucket, sdepot_bucket_head(bucket));
}

/* Under the refill lock. After a shrink, a grace period must pass before the table grows. */
void sdepot_table_resize(struct sdepot_table *table, u32 nr_buckets)
{
	while (table->nr_buckets != nr_buckets) {
		if (table->nr_buckets < nr_buckets)
			split(table);
		else
			merge(table);
		if (!(table->nr_buckets % 64))
			cond_resched();
	}
}

int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget)
{
	get_random_bytes(&table->seed, sizeof(table->seed));
	table->nr_buckets = SDEPOT_CHUNK_SLOTS;
	return sdepot_ids_init(&table->ids, budget) ?: sdepot_store_init(&table->store, budget);
}

void sdepot_table_free(struct sdepot_table *table)
{
	sdepot_store_free(&table->store);
	sdepot_ids_free(&table->ids);
}
