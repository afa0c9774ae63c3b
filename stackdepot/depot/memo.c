// SPDX-License-Identifier: GPL-2.0
#include "memo.h"

/* The stamp after it would make the key of an empty memo. */
#define LAST_STAMP (U32_MAX / SDEPOT_STAMP_STEP - 1)

static atomic64_t stamps;

/*
 * Call this after stacks have left their chains. An evicted stack's slot must not be reused
 * or freed until a grace period later.
 */
void sdepot_void_memos(struct sdepot *depot)
{
	u64 stamp = atomic64_inc_return(&stamps);

	/* Pairs with sdepot_memo_key(). */
	smp_store_release(&depot->stamp, stamp <= LAST_STAMP ? stamp * SDEPOT_STAMP_STEP : 0);
}
