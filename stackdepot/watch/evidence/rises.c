// SPDX-License-Identifier: GPL-2.0
/*
 * Each pointer to an object from a live slab object that is newer than its baseline may own a
 * reference. Others get and put meanwhile, so the least rise of several looks counts.
 */
#include <linux/delay.h>
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "../peek.h"
#include "rises.h"

#define LOOKS		4
#define PAUSE_MS	20
#define LARGEST_HOLDER	SZ_1M

struct suspect {
	struct hlist_node node;
	struct counted counted;
	struct rise rise;
	long count;		/* when this look began */
	struct rise holders;	/* that this look has met */
};

struct rises {
	struct watch *watch;
	struct scan *scan;
	DECLARE_HASHTABLE(suspects, 10);	/* by object */
};

static long count_now(const struct counted *counted)
{
	return counted->kind->count(key_address(counted->object));
}

static bool is_suspect(struct rises *rises, const struct counted *counted)
{
	unsigned long object = key_address(counted->object);

	if (!counted->kind->count || counted->is_pin || (!counted_taken(counted) && counted->loads < 2))
		return false;
	rises->scan->memo.slab = NULL;
	return count_now(counted) > counted->baseline && !slab_word_is_dead(&rises->scan->memo, object) &&
	       (!watch_covers(rises->watch, object) || watch_is_of_device(rises->watch));
}

static bool may_hold(const struct counted *counted, unsigned long key)
{
	return counted->container != key &&
	       !(counted->kind->peers_hold_none &&
		 slab_cache_at(key_address(key)) == slab_cache_at(key_address(counted->object)));
}

static void count_holder(struct rises *rises, unsigned long key, unsigned long object)
{
	struct sdepot_entry_info info;
	const struct object *holder;
	struct suspect *suspect;

	hash_for_each_possible(rises->suspects, suspect, node, object) {
		if (suspect->counted.object != object || !may_hold(&suspect->counted, key) ||
		    sdepot_ledger_lookup(rises->watch->ledger, key, &info))
			continue;
		/* What has been leaked holds nothing for anyone. */
		holder = objects_find(&rises->scan->objects, key_address(key));
		if (holder && holder->recorded == info.recorded && (holder->is_leak || !holder->reached))
			return;
		suspect->holders.total += info.recorded >= suspect->counted.since;
		suspect->holders.latest += info.recorded >= rises->watch->load_time;
	}
}

/* Look for holders in the ledger, since the scan's objects lack those allocated since it began. */
static void read_entry(void *rises, unsigned long key, size_t size)
{
	unsigned long words[32], at, nr, i;

	if (key_kind(key) != KEY_SLAB || size > LARGEST_HOLDER)
		return;
	for (at = 0; at < size / sizeof(long); at += nr) {
		nr = min(size / sizeof(long) - at, ARRAY_SIZE(words));
		if (!peek_bytes(words, key_address(key) + at * sizeof(long), nr * sizeof(long)))
			return;
		for (i = 0; i < nr; i++)
			if ((long)words[i] < 0)
				count_holder(rises, key, make_key(KEY_SLAB, words[i]));
	}
}

static void drop(struct suspect *suspect)
{
	hash_del(&suspect->node);
	kfree(suspect);
}

static void look(struct rises *rises)
{
	struct hlist_node *next;
	struct suspect *suspect;
	int bucket;

	hash_for_each(rises->suspects, bucket, suspect, node) {
		suspect->count = count_now(&suspect->counted);
		suspect->holders = (struct rise){};
	}
	sdepot_ledger_for_each(rises->watch->ledger, read_entry, rises);
	hash_for_each_safe(rises->suspects, bucket, next, suspect, node) {
		const struct counted *counted = &suspect->counted;
		long count = max(min(suspect->count, count_now(counted)), counted->baseline);
		struct rise *rise = &suspect->rise;

		rise->total = min(rise->total, count - counted->baseline - suspect->holders.total);
		rise->latest = min(rise->latest, count - counted->at_load - suspect->holders.latest);
		if (rise->total <= 0)
			drop(suspect);
	}
}

/* The scan's objects have been judged. Return NULL if out of memory. Sleeps. */
struct rises *rises_measure(struct watch *watch, struct scan *scan)
{
	struct rises *rises = kvzalloc(sizeof(*rises), GFP_KERNEL);
	struct suspect new = { .rise = { LONG_MAX, LONG_MAX } }, *suspect;
	unsigned int slot, i;

	if (!rises)
		return NULL;
	rises->watch = watch;
	rises->scan = scan;
	for (slot = 0; slot < COUNTED_SLOTS; slot++) {
		if (!counted_read(watch, slot, &new.counted) || !is_suspect(rises, &new.counted))
			continue;
		suspect = kmemdup(&new, sizeof(new), GFP_KERNEL);
		if (!suspect) {
			rises_free(rises);
			return NULL;
		}
		hash_add(rises->suspects, &suspect->node, suspect->counted.object);
	}
	for (i = 0; i < LOOKS && !hash_empty(rises->suspects); i++) {
		if (i)
			msleep(PAUSE_MS);
		look(rises);
	}
	return rises;
}

/* @rises may be NULL. */
struct rise rise_of(const struct rises *rises, const struct counted *counted)
{
	const struct suspect *suspect;

	if (!rises)
		return (struct rise){};
	hash_for_each_possible(rises->suspects, suspect, node, counted->object)
		if (suspect->counted.object == counted->object && suspect->counted.kind == counted->kind)
			return suspect->rise;
	return (struct rise){};
}

/* @rises may be NULL. */
void rises_free(struct rises *rises)
{
	struct hlist_node *next;
	struct suspect *suspect;
	int bucket;

	if (!rises)
		return;
	hash_for_each_safe(rises->suspects, bucket, next, suspect, node)
		drop(suspect);
	kvfree(rises);
}
