/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entries of the watches' ledgers. Nearly every free in the kernel is of something that no
 * watch has, so a counting Bloom filter turns those away before any ledger is asked. It is indexed
 * by address, and counts each page of a block. A count that is too high only costs time.
 */
#ifndef _SDEPOT_WATCH_LIVE_H
#define _SDEPOT_WATCH_LIVE_H

#include <linux/hash.h>

#include "watch.h"

#define LIVE_BITS 14

extern atomic_t live_counts[1 << LIVE_BITS];

static __always_inline atomic_t *live_count(unsigned long key)
{
	return &live_counts[hash_32(key & ~KEY_KINDS, LIVE_BITS)];
}

/* A page is asked for as a block of order 0. */
static __always_inline bool may_be_live(unsigned long key)
{
	return atomic_read(live_count(key));
}

void live_count_block(unsigned long key, int change);

static __always_inline void live_count_key(unsigned long key, int change)
{
	if (key_kind(key) == KEY_PAGES)
		live_count_block(key, change);
	else
		atomic_add(change, live_count(key));
}

static __always_inline sdepot_id_t live_add(struct watch *watch, unsigned long key, size_t size,
					    const unsigned long *frames, unsigned int nr)
{
	live_count_key(key, 1);
	return sdepot_ledger_add(watch->ledger, key, size, frames, nr);
}

/* Return whether there was such an entry. A note is removed by sdepot_ledger_remove() alone. */
static __always_inline bool live_remove(struct watch *watch, unsigned long key)
{
	if (!sdepot_ledger_remove(watch->ledger, key))
		return false;
	live_count_key(key, -1);
	return true;
}

static inline bool watch_has(const struct watch *watch, unsigned long key)
{
	return sdepot_ledger_adjust(watch->ledger, key, 0) >= 0;
}

void live_remove_older(struct watch *watch, u64 time);
void live_uncount_all(struct watch *watch);

#endif /* _SDEPOT_WATCH_LIVE_H */
