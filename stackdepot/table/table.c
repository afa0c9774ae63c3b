// SPDX-License-Identifier: GPL-2.0
/* Everything that changes the chains: inserts, removals, splits and merges. */
#include <linux/irqflags.h>
#include <linux/log2.h>
#include <linux/prefetch.h>
#include <linux/random.h>
#include <linux/sched.h>

#include "table.h"

static u32 next_in_chain(const struct sdepot_table *table, u32 n)
{
	return READ_ONCE(sdepot_slot(&table->ids, n)->link) & table->ids.mask;
}

/*
 * Return the link that leads to slot @n in the chain from @link, or else the chain's last
 * link. @link may point to a copy of a bucket's head.
 */
static u32 *link_to(const struct sdepot_table *table, u32 *link, u32 n)
{
	u32 next;

	while ((next = *link & table->ids.mask) && next != n)
		link = &sdepot_slot(&table->ids, next)->link;
	return link;
}

static __always_inline void relink(const struct sdepot_table *table, u32 *link, u32 next)
{
	/* Pairs with sdepot_table_search(). */
	smp_store_release(link, (*link & ~table->ids.mask) | next);
}

static u32 rehash(const struct sdepot_table *table, u32 n)
{
	struct sdepot_stack stack = sdepot_stack_in(table, sdepot_slot(&table->ids, n));

	return sdepot_hash(&table->seed, stack.block->addr, stack.record, stack.record->nr);
}

/* Lock and return the bucket for @hash, or return NULL if it stays busy. */
static __always_inline struct sdepot_bucket *trylock_hash(const struct sdepot_table *table,
							  u32 hash)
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

/* Lock the bucket of the stack in slot @n, and turn interrupts off. Sleeps until it succeeds. */
static struct sdepot_bucket *lock_slot(const struct sdepot_table *table, u32 n)
{
	u32 hash = rehash(table, n);

	lockdep_assert_held(table->rewrite_lock);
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

static void unlock_slot(struct sdepot_bucket *bucket, u32 head)
{
	sdepot_bucket_unlock(bucket, head);
	local_irq_enable();
}

/* Store a stack in a slot that is on no chain, or return 0. Needs no lock. */
static sdepot_id_t add(struct sdepot_table *table, const struct sdepot_key *key)
{
	struct sdepot_ids *ids = &table->ids;
	u32 place, n;

	/*
	 * A slot cannot be given back, so take it last. Check first that one is free, so
	 * as not to waste a record.
	 */
	if (!atomic_read(&ids->partitions[key->hash % SDEPOT_PARTITIONS].free) &&
	    sdepot_ids_nr_free(ids) <= 0)
		return 0;
	place = sdepot_store_add(&table->store, key->frames, key->nr);
	n = place ? sdepot_ids_take(ids, key->hash) : 0;
	if (!n)
		return 0;
	WRITE_ONCE(sdepot_slot(ids, n)->link, sdepot_tag(table, key->hash) & ~ids->mask);
	return sdepot_ids_issue(ids, n, place, key->counted);
}

/* The bucket stayed busy. Store the stack on no chain: its id works, but no search finds it. */
static noinline sdepot_id_t add_duplicate(struct sdepot_table *table, const struct sdepot_key *key)
{
	sdepot_id_t id = sdepot_table_hit(table, *key);

	if (id)
		return id;
	id = add(table, key);
	if (id)
		atomic_long_inc(&table->duplicates);
	return id;
}

/* Insert a stack that a lockless search has missed. Return its id, or 0 if there is no room. */
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, const struct sdepot_key *key)
{
	struct sdepot_bucket *bucket;
	unsigned long flags;
	sdepot_id_t id;

	sdepot_assert_rcu();
	local_irq_save(flags);
	bucket = trylock_hash(table, key->hash);
	if (likely(bucket)) {
		u32 head = sdepot_bucket_head(bucket), *last = &head;

		id = sdepot_table_search(table, head, *key, &last);
		if (!id) {
			id = add(table, key);
			/* At the tail: the stacks that came first are hit the most. */
			relink(table, last, id & table->ids.mask);
		}
		sdepot_bucket_unlock(bucket, head);
	} else {
		id = add_duplicate(table, key);
	}
	local_irq_restore(flags);
	return id;
}

/* Take slot @n off the chain at @head. Return whether it was on it. */
static bool unchain(const struct sdepot_table *table, u32 *head, u32 n)
{
	u32 *link = link_to(table, head, n);

	lockdep_assert_once(sdepot_bucket_any_held());
	if (!(*link & table->ids.mask))
		return false;
	relink(table, link, next_in_chain(table, n));
	return true;
}

/* Hide the stack in slot @n from later saves. Its id stays valid. */
bool sdepot_table_unlink(struct sdepot_table *table, u32 n)
{
	struct sdepot_bucket *bucket = lock_slot(table, n);
	u32 head = sdepot_bucket_head(bucket);
	bool was_linked = unchain(table, &head, n);

	unlock_slot(bucket, head);
	return was_linked;
}

/* Evict the stack in slot @n if it has no references. Return whether it was evicted. */
bool sdepot_table_evict(struct sdepot_table *table, u32 n)
{
	struct sdepot_bucket *bucket = lock_slot(table, n);
	u32 head = sdepot_bucket_head(bucket);
	bool vacated = sdepot_ids_vacate(&table->ids, n);

	if (vacated)
		unchain(table, &head, n);
	unlock_slot(bucket, head);
	return vacated;
}

/*
 * Add a bucket, and divide the chain of its twin, whose number lacks only the top bit,
 * between the two. Do nothing if the twin is busy. Interrupts are off.
 */
static void split(struct sdepot_table *table)
{
	u32 new = table->nr_buckets, bit = BIT(__fls(new));
	struct sdepot_bucket *old = sdepot_bucket(table, new - bit);
	u32 tag_bit = sdepot_tag(table, bit) & ~table->ids.mask;
	u32 head[2] = {}, *tail[2] = { &head[0], &head[1] }, n;

	/* Cache misses on slots are most of a split's time, so prefetch for a later split. */
	n = sdepot_bucket_head(sdepot_bucket(table, (new + 4) & (bit - 1)));
	prefetch(sdepot_slot(&table->ids, n));

	if (!sdepot_bucket_trylock(old))
		return;
	for (n = sdepot_bucket_head(old); n; n = next_in_chain(table, n)) {
		u32 *link = &sdepot_slot(&table->ids, n)->link;
		bool moves = tag_bit ? *link & tag_bit : rehash(table, n) & bit;

		relink(table, tail[moves], n);
		tail[moves] = link;
	}
	relink(table, tail[0], 0);
	relink(table, tail[1], 0);

	sdepot_bucket_publish(sdepot_bucket(table, new), head[1]);
	/* Pairs with sdepot_bucket_for(). Before the unlock, so that trylock_hash() sees it. */
	smp_store_release(&table->nr_buckets, new + 1);
	sdepot_bucket_unlock(old, head[0]);
}

/* The reverse of split(): append the last bucket's chain to that of its twin. */
static void merge(struct sdepot_table *table)
{
	u32 last = table->nr_buckets - 1, head;
	struct sdepot_bucket *twin = sdepot_bucket(table, last - rounddown_pow_of_two(last));
	struct sdepot_bucket *bucket = sdepot_bucket(table, last);

	if (!sdepot_bucket_trylock(bucket))
		return;
	if (sdepot_bucket_trylock(twin)) {
		head = sdepot_bucket_head(twin);
		relink(table, link_to(table, &head, 0), sdepot_bucket_head(bucket));
		/* As in split(). */
		smp_store_release(&table->nr_buckets, last);
		sdepot_bucket_unlock(twin, head);
	}
	sdepot_bucket_unlock(bucket, sdepot_bucket_head(bucket));
}

/* After a shrink, a grace period must pass before the table grows again. */
void sdepot_table_resize(struct sdepot_table *table, u32 nr_buckets)
{
	lockdep_assert_held(table->ids.refill_lock);
	while (table->nr_buckets != nr_buckets) {
		int batch = 8;

		local_irq_disable();
		while (batch-- && table->nr_buckets != nr_buckets) {
			if (table->nr_buckets < nr_buckets)
				split(table);
			else
				merge(table);
		}
		local_irq_enable();
		cond_resched();
	}
}

int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget,
		      struct mutex *refill_lock, struct mutex *rewrite_lock)
{
	int err = sdepot_ids_init(&table->ids, budget, refill_lock);

	table->rewrite_lock = rewrite_lock;
	get_random_bytes(&table->seed, sizeof(table->seed));
	table->tag_factor = BIT(31) / (table->ids.mask + 1);
	table->nr_buckets = SDEPOT_CHUNK_SLOTS;
	return err ?: sdepot_store_init(&table->store, budget, refill_lock);
}

void sdepot_table_free(struct sdepot_table *table)
{
	sdepot_store_free(&table->store);
	sdepot_ids_free(&table->ids);
}
