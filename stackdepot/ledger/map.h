/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash map in which no operation waits or fails for a lock: a release that an NMI gave
 * up on would be a false leak.
 *
 * An insert pushes an entry onto a chain, and a removal clears the entry's key. The
 * remover then tries the bucket's lock bit once, and if it gets it, unlinks all the
 * cleared entries. They are reused at once, which can carry a reader onto another chain.
 * So, as with hlist_nulls, a chain ends in its bucket's number, and a reader that finds
 * the wrong one starts over.
 *
 * Nothing is rehashed: growth adds a larger table for new entries, and a search tries each
 * table.
 */
#ifndef _SDEPOT_MAP_H
#define _SDEPOT_MAP_H

#include <linux/mutex.h>

#include "../store/budget.h"

#define SDEPOT_MAP_CHUNK	512	/* entries */
#define SDEPOT_MAP_TABLES	4

struct sdepot_entry {
	unsigned long key;	/* 0 while free; ~0 during removal */
	u32 next;
	u32 tag;		/* this and the next two are the caller's data */
	atomic_long_t size;
	atomic64_t word;	/* never negative; in a free entry, ~(next free entry) */
};

struct sdepot_map {
	/* These grow under @grow_lock. The tables and chunks below them never move. */
	u32 nr_tables;
	u32 nr_entries;
	atomic_t *tables[SDEPOT_MAP_TABLES];
	struct sdepot_entry **chunks;
	u32 reserve;
	struct sdepot_budget *budget;
	struct mutex grow_lock;	/* never held across an allocation */

	/* high half: a change count, against ABA; low half: the first free entry */
	atomic64_t free ____cacheline_aligned;
	atomic_t nr_free;
};

static inline struct sdepot_entry *sdepot_map_entry(const struct sdepot_map *map, u32 n)
{
	return &map->chunks[n / SDEPOT_MAP_CHUNK][n % SDEPOT_MAP_CHUNK];
}

static inline u32 sdepot_map_nr_entries(const struct sdepot_map *map)
{
	/* Pairs with add_chunk(). */
	return smp_load_acquire(&map->nr_entries);
}

/* A snapshot of an entry. */
struct sdepot_value {
	unsigned long key;
	u32 tag;
	size_t size;
	u64 word;
};

int sdepot_map_init(struct sdepot_map *map, struct sdepot_budget *budget, u32 reserve);
void sdepot_map_free(struct sdepot_map *map);
bool sdepot_map_low(const struct sdepot_map *map);
bool sdepot_map_may_have_room(const struct sdepot_map *map);
int sdepot_map_grow(struct sdepot_map *map, gfp_t gfp);

bool sdepot_map_insert(struct sdepot_map *map, const struct sdepot_value *value);
struct sdepot_entry *sdepot_map_find(const struct sdepot_map *map, unsigned long key);
bool sdepot_map_remove(struct sdepot_map *map, unsigned long key, struct sdepot_value *value);
bool sdepot_map_read(const struct sdepot_entry *entry, struct sdepot_value *value);

#endif /* _SDEPOT_MAP_H */
