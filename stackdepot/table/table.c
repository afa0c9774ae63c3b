// SPDX-License-Identifier: GPL-2.0
/* Everything that changes the chains: inserts, removals, splits and merges. */
#include <linux/irqflags.h>
#include <linux/log2.h>
#include <linux/prefetch.h>
#include <linux/random.h>
#include <linux/sched.h>

#include "table.h"

static_assert(BIT(SDEPOT_BUCKET_SHIFT) == SDEPOT_MAX_PARTITIONS);

/*
 * Return the link that leads to slot @seq in the chain from @link, or else the chain's last
 * link. @link may point to a copy of a bucket's head.
 */
static u32 *link_to(const struct sdepot_table *table, const struct sdepot_partition *p, u32 *link,
		    u32 seq)
{
	u32 next;

	while ((next = *link & table->seq_mask) && next != seq)
		link = sdepot_link(p, next);
	return link;
}

static __always_inline void relink(const struct sdepot_table *table, u32 *link, u32 next)
{
	/* Pairs with sdepot_chain_find(). */
	smp_store_release(link, (*link & ~table->seq_mask) | next);
}

static u32 rehash(const struct sdepot_table *table, const struct sdepot_slot *slot)
{
	struct sdepot_stack stack = sdepot_stack_in(table, slot);

	return sdepot_hash(&table->seed, stack.addrs->addr, stack.record, stack.record->nr);
}

/* Lock and return the bucket for @hash, or return NULL if it stays busy. */
static __always_inline struct sdepot_bucket *trylock_hash(const struct sdepot_partition *p,
							  u32 hash)
{
	for (;;) {
		struct sdepot_bucket *bucket = sdepot_bucket_for(p, hash);

		if (!sdepot_bucket_trylock(bucket))
			return NULL;
		if (likely(bucket == sdepot_bucket_for(p, hash)))
			return bucket;
		/* A resize moved @hash, which can happen once for each doubling. */
		sdepot_bucket_unlock(bucket, sdepot_bucket_head(bucket));
	}
}

/* Lock the bucket of slot number @n, and turn interrupts off. Sleeps until it succeeds. */
static struct sdepot_bucket *lock_slot(const struct sdepot_table *table, u32 n)
{
	u32 hash = rehash(table, sdepot_slot(&table->ids, n));

	lockdep_assert_held(table->rewrite_lock);
	for (;;) {
		struct sdepot_bucket *bucket;

		local_irq_disable();
		bucket = trylock_hash(sdepot_partition(&table->ids, n), hash);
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

/* Search for @key, and return as sdepot_table_match() does. A miss is certain only under the lock. */
sdepot_id_t sdepot_table_search(struct sdepot_table *table, const struct sdepot_key *key)
{
	const struct sdepot_partition *p = sdepot_partition(&table->ids, key->hash);
	u32 seq = sdepot_table_candidate(table, p, key->hash);

	while (seq) {
		sdepot_id_t id = sdepot_table_match(table, p, seq, *key);

		if (id)
			return id;
		/* Pairs with relink(). */
		seq = smp_load_acquire(sdepot_link(p, seq)) | ~table->seq_mask;
		seq = sdepot_chain_find(table, p, seq, key->hash);
	}
	return 0;
}

/* Store a stack in a slot that is on no chain yet, or return 0. It will follow link @before. */
static __always_inline sdepot_id_t add(struct sdepot_table *table, struct sdepot_partition *p,
				       const struct sdepot_key *key, const u32 *before)
{
	struct sdepot_free_list *list = sdepot_free_list(p);
	u32 place, seq;

	/*
	 * A slot cannot be given back, so take it last. Check first that one is free, so
	 * as not to waste a record.
	 */
	if (unlikely(!list))
		return 0;
	place = sdepot_store_add(&table->store, key->frames, key->nr);
	seq = place ? sdepot_partition_take(p, list) : 0;
	if (!seq)
		return 0;
	WRITE_ONCE(*sdepot_link(p, seq),
		   (sdepot_tag(table, key->hash) & ~table->seq_mask) | (*before & table->seq_mask));
	return sdepot_ids_issue(&table->ids, sdepot_partition_slot(p, seq),
				sdepot_slot_number(&table->ids, p, seq), place, key->counted);
}

/* The bucket stayed busy. Store the stack on no chain: its id works, but no search finds it. */
static noinline sdepot_id_t add_duplicate(struct sdepot_table *table, struct sdepot_partition *p,
					  const struct sdepot_key *key)
{
	sdepot_id_t id = sdepot_table_search(table, key);

	if (id)
		return id;
	id = add(table, p, key, &(u32){ 0 });
	if (id)
		atomic_long_inc(&table->duplicates);
	return id;
}

/* Insert a stack that a lockless search has missed. Return its id, or 0 if there is no room. */
sdepot_id_t sdepot_table_insert(struct sdepot_table *table, const struct sdepot_key *key)
{
	struct sdepot_partition *p = sdepot_partition(&table->ids, key->hash);
	struct sdepot_bucket *bucket;
	unsigned long flags;
	sdepot_id_t id;

	sdepot_assert_rcu();
	local_irq_save(flags);
	bucket = trylock_hash(p, key->hash);
	if (likely(bucket)) {
		u32 head = sdepot_bucket_head(bucket), first = head & table->seq_mask;
		u32 bit = sdepot_filter_bit(table, sdepot_tag(table, key->hash));
		/* Second in the chain: the stacks that came first are hit the most. */
		u32 *before = first ? sdepot_link(p, first) : &head;

		/* Another CPU may have that cache line. Fetch it while the record is written. */
		prefetchw(before);
		id = bit & ~head ? 0 : sdepot_table_search(table, key);
		if (likely(!id)) {
			id = add(table, p, key, before);
			if (likely(id)) {
				relink(table, before, sdepot_seq(&table->ids, id));
				head |= bit;
			}
		}
		sdepot_bucket_unlock(bucket, head);
	} else {
		id = add_duplicate(table, p, key);
	}
	local_irq_restore(flags);
	return id;
}

/* Take slot number @n off the chain at @head. Return whether it was on it. */
static bool unchain(const struct sdepot_table *table, u32 *head, u32 n)
{
	const struct sdepot_partition *p = sdepot_partition(&table->ids, n);
	u32 seq = sdepot_seq(&table->ids, n), *link = link_to(table, p, head, seq);

	lockdep_assert_once(sdepot_bucket_any_held());
	if (!(*link & table->seq_mask))
		return false;
	relink(table, link, *sdepot_link(p, seq) & table->seq_mask);
	return true;
}

/* Hide the stack in slot number @n from later saves. Its id stays valid. */
bool sdepot_table_unlink(struct sdepot_table *table, u32 n)
{
	struct sdepot_bucket *bucket = lock_slot(table, n);
	u32 head = sdepot_bucket_head(bucket);
	bool was_linked = unchain(table, &head, n);

	unlock_slot(bucket, head);
	return was_linked;
}

/* Evict the stack in slot number @n if it has no references. Return whether it was evicted. */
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
static void split(struct sdepot_table *table, struct sdepot_partition *p)
{
	u32 new = p->nr_buckets, bit = BIT(__fls(new)), hash_bit = bit << SDEPOT_BUCKET_SHIFT;
	struct sdepot_bucket *old = sdepot_bucket(p, new - bit);
	u32 tag_bit = sdepot_tag(table, hash_bit) & ~table->seq_mask;
	u32 head[2] = {}, *tail[2] = { &head[0], &head[1] }, *link, seq;

	/* Cache misses on links are much of a split's time, so prefetch for a later split. */
	seq = sdepot_bucket_head(sdepot_bucket(p, (new + 8) & (bit - 1))) & table->seq_mask;
	prefetchw(sdepot_link(p, seq));

	if (!sdepot_bucket_trylock(old))
		return;
	for (seq = sdepot_bucket_head(old) & table->seq_mask; seq; seq = *link & table->seq_mask) {
		bool moves;

		link = sdepot_link(p, seq);
		moves = likely(tag_bit) ? *link & tag_bit :
					  rehash(table, sdepot_partition_slot(p, seq)) & hash_bit;
		relink(table, tail[moves], seq);
		tail[moves] = link;
		head[moves] |= sdepot_filter_bit(table, *link);
	}
	relink(table, tail[0], 0);
	relink(table, tail[1], 0);

	sdepot_bucket_publish(sdepot_bucket(p, new), head[1]);
	/* Pairs with sdepot_bucket_for(). Before the unlock, so that trylock_hash() sees it. */
	smp_store_release(&p->nr_buckets, new + 1);
	sdepot_bucket_unlock(old, head[0]);
}

/* The reverse of split(): append the last bucket's chain to that of its twin. */
static void merge(struct sdepot_table *table, struct sdepot_partition *p)
{
	u32 last = p->nr_buckets - 1;
	struct sdepot_bucket *twin = sdepot_bucket(p, last - rounddown_pow_of_two(last));
	struct sdepot_bucket *bucket = sdepot_bucket(p, last);

	if (!sdepot_bucket_trylock(bucket))
		return;
	if (sdepot_bucket_trylock(twin)) {
		u32 other = sdepot_bucket_head(bucket);
		u32 head = sdepot_bucket_head(twin) | (other & ~table->seq_mask);

		relink(table, link_to(table, p, &head, 0), other & table->seq_mask);
		/* As in split(). */
		smp_store_release(&p->nr_buckets, last);
		sdepot_bucket_unlock(twin, head);
	}
	sdepot_bucket_unlock(bucket, sdepot_bucket_head(bucket));
}

/* Use the buckets that go with @nr_slots. After a shrink, growth must wait for a grace period. */
static void resize(struct sdepot_table *table, struct sdepot_partition *p, u32 nr_slots)
{
	u32 nr_buckets = sdepot_buckets_for(nr_slots);

	lockdep_assert_held(&p->lock);
	while (p->nr_buckets != nr_buckets) {
		int batch = 16;

		local_irq_disable();
		while (batch-- && p->nr_buckets != nr_buckets) {
			if (p->nr_buckets < nr_buckets)
				split(table, p);
			else
				merge(table, p);
		}
		local_irq_enable();
		cond_resched();
	}
}

/* Add the chunk in @growth to @p. Its slots come first, so that inserts go on during the splits. */
void sdepot_table_grow(struct sdepot_table *table, struct sdepot_partition *p,
		       const struct sdepot_growth *growth)
{
	sdepot_partition_extend(p, growth);
	sdepot_ids_offer(&table->ids, p, p->nr_slots - SDEPOT_CHUNK_SLOTS, p->nr_slots);
	resize(table, p, p->nr_slots);
}

/* Make the vacated slots free again, and give back the chunks that are no longer needed. */
void sdepot_table_shrink(struct sdepot_table *table, struct sdepot_budget *budget)
{
	u32 keep[SDEPOT_MAX_PARTITIONS], had[SDEPOT_MAX_PARTITIONS];
	struct sdepot_partition *p;

	lockdep_assert_held(table->rewrite_lock);
	sdepot_for_each_partition(p, &table->ids)
		mutex_lock_nest_lock(&p->lock, table->rewrite_lock);
	sdepot_ids_recycle(&table->ids, keep);
	sdepot_for_each_partition(p, &table->ids) {
		had[p->number] = p->nr_slots;
		resize(table, p, keep[p->number]);
		/* Pairs with sdepot_partition_nr_slots(). */
		smp_store_release(&p->nr_slots, keep[p->number]);
	}
	synchronize_rcu_expedited();
	sdepot_for_each_partition(p, &table->ids) {
		sdepot_partition_free_chunks(p, had[p->number], budget);
		mutex_unlock(&p->lock);
	}
}

/*
 * The tag starts at the bit that the first split needs. If it is too short to serve every split,
 * it serves the last ones, which are the most.
 */
static u32 tag_factor(u32 seq_bits)
{
	int bucket_bits = seq_bits - 1, tag_bits = 32 - seq_bits;

	return BIT(seq_bits - max_t(int, ilog2(SDEPOT_CHUNK_BUCKETS), bucket_bits - tag_bits));
}

int sdepot_table_init(struct sdepot_table *table, struct sdepot_budget *budget,
		      struct mutex *refill_lock, struct mutex *rewrite_lock)
{
	int err = sdepot_ids_init(&table->ids, budget);

	table->rewrite_lock = rewrite_lock;
	get_random_bytes(&table->seed, sizeof(table->seed));
	table->seq_mask = sdepot_seq(&table->ids, U32_MAX);
	table->tag_factor = tag_factor(ilog2(table->seq_mask + 1));
	return err ?: sdepot_store_init(&table->store, budget, refill_lock);
}

void sdepot_table_free(struct sdepot_table *table)
{
	sdepot_store_free(&table->store);
	sdepot_ids_free(&table->ids);
}
