/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A memo lets a caller that knows it has the same frames again skip the search for them. It is
 * one word, kept by the caller:
 *
 *   | stamp | variant | counted | id |
 *
 * No two depots have had the same stamp, and a depot takes a new one whenever a search could
 * stop giving an id that it gave before. So a memo with the current stamp is still true. The
 * variant is the caller's, for stacks that share a memo. All ones is an empty memo.
 */
#ifndef _SDEPOT_DEPOT_MEMO_H
#define _SDEPOT_DEPOT_MEMO_H

#include "depot.h"

#define SDEPOT_MEMO_VARIANTS	8
#define SDEPOT_STAMP_STEP	(2 * SDEPOT_MEMO_VARIANTS)

/* Read this before the save whose id is to be noted, in the same RCU read-side section. */
static __always_inline u32 sdepot_memo_key(const struct sdepot *depot, u32 variant, bool counted)
{
	/* Pairs with sdepot_void_memos(). */
	return smp_load_acquire(&depot->stamp) + 2 * variant + counted;
}

/* If @memo was written with @key, do what a save that found its stack would. Else return 0. */
static __always_inline sdepot_id_t sdepot_memo_get(struct sdepot *depot, const u64 *memo, u32 key,
						   bool counted)
{
	struct sdepot_ids *ids = &depot->table.ids;
	u64 word = READ_ONCE(*memo);

	/* Pairs with sdepot_memo_set(). */
	smp_rmb();
	if (unlikely(word >> 32 != key))
		return 0;
	/* The save that wrote the memo pinned the stack, unless it was counted. */
	return counted ? sdepot_ids_get(ids, sdepot_slot(ids, word), word & ids->mask, true) : word;
}

static inline void sdepot_memo_set(u64 *memo, u32 key, sdepot_id_t id)
{
	/* The slot before the memo. Pairs with sdepot_memo_get(). */
	smp_wmb();
	/* A depot has stamp 0 once all the stamps have been used. */
	if (key >= SDEPOT_STAMP_STEP)
		WRITE_ONCE(*memo, (u64)key << 32 | id);
}

void sdepot_void_memos(struct sdepot *depot);

#endif /* _SDEPOT_DEPOT_MEMO_H */
