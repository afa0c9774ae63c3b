// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/kmemleak.h>
#include <linux/preempt.h>
#include <linux/slab.h>

#include "map.h"

/*
 * A bucket holds a link, shifted above the lock bit. A link is an entry's number, or END
 * with the numbers of a table and a bucket.
 */
#define LOCKED		1
#define END		BIT(30)
#define DYING		(~0UL)
#define CHUNK_BYTES	(SDEPOT_MAP_CHUNK * sizeof(struct sdepot_entry))
#define MAX_LOAD	4	/* entries for each bucket of the newest table */

static u32 table_bits(u32 table)
{
	return 11 + 4 * table;
}

struct chain {
	atomic_t *head;
	u32 end;
};

static __always_inline struct chain chain_of(const struct sdepot_map *map, u32 table,
					     unsigned long key)
{
	u32 bucket = hash_long(key, table_bits(table));

	return (struct chain){ &map->tables[table][bucket], END | table << 28 | bucket };
}

static __always_inline u32 first_link(struct chain chain, u32 word)
{
	return word >> 1 ?: chain.end;
}

static __always_inline u32 nr_tables(const struct sdepot_map *map)
{
	/* Pairs with add_table(). */
	return smp_load_acquire(&map->nr_tables);
}

/* Put the @count entries from @first to @last, already linked, on the free list. */
static void give(struct sdepot_map *map, u32 first, u32 last, u32 count)
{
	s64 old = atomic64_read(&map->free);

	do {
		atomic64_set(&sdepot_map_entry(map, last)->word, ~(s64)(u32)old);
	} while (!atomic64_try_cmpxchg(&map->free, &old, (old | U32_MAX) + 1 + first));
	atomic_add(count, &map->nr_free);
}

static u32 take(struct sdepot_map *map)
{
	for (;;) {
		/* Pairs with give(). */
		s64 old = atomic64_read_acquire(&map->free);
		u32 n = old, next;

		if (!n)
			return 0;
		next = ~atomic64_read(&sdepot_map_entry(map, n)->word);
		if (atomic64_try_cmpxchg(&map->free, &old, (old | U32_MAX) + 1 + next)) {
			atomic_dec(&map->nr_free);
			return n;
		}
	}
}

/* Return false if no entry is free. */
bool sdepot_map_insert(struct sdepot_map *map, const struct sdepot_value *value)
{
	struct chain chain = chain_of(map, nr_tables(map) - 1, value->key);
	struct sdepot_entry *entry;
	u32 n = take(map);
	int old;

	if (!n)
		return false;
	entry = sdepot_map_entry(map, n);
	WRITE_ONCE(entry->tag, value->tag);
	atomic_long_set(&entry->size, value->size);
	atomic64_set(&entry->word, value->word);
	/* Pairs with sdepot_map_read(). */
	smp_store_release(&entry->key, value->key);

	old = atomic_read(chain.head);
	do {
		/* Pairs with search(), which may still be here from before the entry was reused. */
		smp_store_release(&entry->next, first_link(chain, old));
	} while (!atomic_try_cmpxchg(chain.head, &old, n << 1 | (old & LOCKED)));
	return true;
}

static __always_inline struct sdepot_entry *search(const struct sdepot_map *map, struct chain chain,
						   unsigned long key)
{
	u32 link;

	do {
		/* Pairs with sdepot_map_insert(). */
		link = first_link(chain, atomic_read_acquire(chain.head));
		while (!(link & END)) {
			struct sdepot_entry *entry = sdepot_map_entry(map, link);

			if (READ_ONCE(entry->key) == key)
				return entry;
			/* As above. */
			link = smp_load_acquire(&entry->next);
		}
	} while (unlikely(link != chain.end));
	return NULL;
}

/* The entry stays valid for as long as nobody removes its key. */
struct sdepot_entry *sdepot_map_find(const struct sdepot_map *map, unsigned long key)
{
	struct sdepot_entry *entry = NULL;
	u32 table = nr_tables(map);

	while (!entry && table--)
		entry = search(map, chain_of(map, table, key), key);
	return entry;
}

/* Copy @entry, which may be free. Return whether it had the same key before and after. */
bool sdepot_map_read(const struct sdepot_entry *entry, struct sdepot_value *value)
{
	/* Pairs with sdepot_map_insert(). */
	value->key = smp_load_acquire(&entry->key);
	value->tag = READ_ONCE(entry->tag);
	value->size = atomic_long_read(&entry->size);
	value->word = atomic64_read(&entry->word);
	/* Pairs with the clearing of the key in sdepot_map_remove(). */
	smp_rmb();
	return value->key && value->key != DYING && (s64)value->word >= 0 &&
	       READ_ONCE(entry->key) == value->key;
}

/*
 * Unlink the cleared entries of @chain. Concurrent inserts touch only the head. If the
 * bucket is locked, a later sweep unlinks them.
 */
static void sweep(struct sdepot_map *map, struct chain chain)
{
	struct sdepot_entry *prev = NULL;
	int word = atomic_fetch_or(LOCKED, chain.head);
	u32 link;

	if (word & LOCKED)
		return;
	for (link = first_link(chain, word); !(link & END);) {
		struct sdepot_entry *entry = sdepot_map_entry(map, link);
		u32 next = READ_ONCE(entry->next);

		word = link << 1 | LOCKED;
		if (READ_ONCE(entry->key)) {
			prev = entry;
		} else if (prev) {
			/* Pairs with search(). */
			smp_store_release(&prev->next, next);
			give(map, link, link, 1);
		} else if (atomic_try_cmpxchg(chain.head, &word, next << 1 | LOCKED)) {
			give(map, link, link, 1);
		} else {
			next = first_link(chain, word);
		}
		link = next;
	}
	atomic_fetch_andnot_release(LOCKED, chain.head);
}

/* Return whether @key was there. If two callers race to remove it, one succeeds. */
bool sdepot_map_remove(struct sdepot_map *map, unsigned long key, struct sdepot_value *value)
{
	u32 table = nr_tables(map);

	while (table--) {
		struct chain chain = chain_of(map, table, key);
		struct sdepot_entry *entry = search(map, chain, key);

		/* Claim it before reading it: the same key can leave an entry and come back. */
		if (entry && cmpxchg(&entry->key, key, DYING) == key) {
			*value = (struct sdepot_value){ key, READ_ONCE(entry->tag),
				atomic_long_read(&entry->size), atomic64_read(&entry->word) };
			/* Fully ordered, before the sweep's own lock. */
			xchg(&entry->key, 0);
			preempt_disable_notrace();
			sweep(map, chain);
			preempt_enable_notrace();
			return true;
		}
	}
	return false;
}

static bool affordable(const struct sdepot_map *map, size_t size)
{
	return size <= map->budget->max - sdepot_budget_used(map->budget);
}

/* Whether the reserve is short, and the budget allows more. */
bool sdepot_map_low(const struct sdepot_map *map)
{
	return atomic_read(&map->nr_free) < (int)map->reserve && affordable(map, CHUNK_BYTES);
}

bool sdepot_map_may_have_room(const struct sdepot_map *map)
{
	return (u32)atomic64_read(&map->free) || affordable(map, CHUNK_BYTES);
}

static int add_chunk(struct sdepot_map *map, gfp_t gfp)
{
	struct sdepot_entry *chunk = sdepot_budget_zalloc(map->budget, CHUNK_BYTES, gfp);
	u32 first, i;

	if (!chunk)
		return -ENOMEM;
	/* Keep kmemleak from taking the keys for pointers, which would hide those leaks from it. */
	kmemleak_no_scan(chunk);
	mutex_lock(&map->grow_lock);
	first = map->nr_entries;
	for (i = 0; i < SDEPOT_MAP_CHUNK; i++)
		atomic64_set(&chunk[i].word, ~(s64)(first + i + 1));
	map->chunks[first / SDEPOT_MAP_CHUNK] = chunk;
	/* Pairs with sdepot_map_nr_entries(). */
	smp_store_release(&map->nr_entries, first + SDEPOT_MAP_CHUNK);
	mutex_unlock(&map->grow_lock);
	/* No entry is number 0. */
	give(map, first ?: 1, first + SDEPOT_MAP_CHUNK - 1, SDEPOT_MAP_CHUNK - !first);
	return 0;
}

static void add_table(struct sdepot_map *map, u32 table, gfp_t gfp)
{
	size_t size = sizeof(atomic_t) << table_bits(table);
	atomic_t *buckets = sdepot_budget_zalloc(map->budget, size, gfp);

	if (!buckets)
		return;
	mutex_lock(&map->grow_lock);
	if (map->nr_tables == table) {
		map->tables[table] = buckets;
		/* Pairs with nr_tables(). */
		smp_store_release(&map->nr_tables, table + 1);
	} else {
		sdepot_budget_free(map->budget, buckets, size);
	}
	mutex_unlock(&map->grow_lock);
}

/* Fill the reserve as far as the budget allows. Sleeps. */
int sdepot_map_grow(struct sdepot_map *map, gfp_t gfp)
{
	u32 tables = nr_tables(map);
	int err = 0;

	while (!err && sdepot_map_low(map))
		err = add_chunk(map, gfp);
	/* Failing to add a table only makes the chains longer. */
	if (tables < SDEPOT_MAP_TABLES &&
	    (int)sdepot_map_nr_entries(map) - atomic_read(&map->nr_free) >
		    MAX_LOAD << table_bits(tables - 1))
		add_table(map, tables, gfp);
	return err;
}

/* The first sdepot_map_grow() fills the reserve. */
int sdepot_map_init(struct sdepot_map *map, struct sdepot_budget *budget, u32 reserve)
{
	mutex_init(&map->grow_lock);
	map->budget = budget;
	map->reserve = min_t(size_t, reserve, budget->max / 4 / sizeof(struct sdepot_entry));
	map->chunks = sdepot_budget_zalloc(budget, budget->max / CHUNK_BYTES * sizeof(void *),
					   GFP_KERNEL);
	add_table(map, 0, GFP_KERNEL);
	return map->chunks && map->nr_tables ? add_chunk(map, GFP_KERNEL) : -ENOMEM;
}

void sdepot_map_free(struct sdepot_map *map)
{
	u32 i;

	for (i = 0; i < map->nr_entries / SDEPOT_MAP_CHUNK; i++)
		kvfree(map->chunks[i]);
	for (i = 0; i < map->nr_tables; i++)
		kvfree(map->tables[i]);
	kvfree(map->chunks);
}
