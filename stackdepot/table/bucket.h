/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bucket is one word: 31 bits that lead to its chain, called its head, and in the
 * lowest bit the lock. Readers ignore the lock. A writer holds it with interrupts off, for
 * one insert, split or removal, and one release store both publishes the new
 * head and unlocks.
 *
 * Nobody waits for the lock without bound, so it cannot deadlock, and lockdep
 * is told of it as a trylock. bit_spin_trylock() would not do: without SMP it
 * sets no bit, and lets an NMI in.
 */
#ifndef _SDEPOT_BUCKET_H
#define _SDEPOT_BUCKET_H

#include <linux/atomic.h>

#define SDEPOT_BUCKET_LOCKED 1

struct sdepot_bucket {
	atomic_t word;
};

static __always_inline u32 sdepot_bucket_head(const struct sdepot_bucket *bucket)
{
	/* Pairs with sdepot_bucket_publish(). */
	return (u32)atomic_read_acquire(&bucket->word) >> 1;
}

/* Set the head and clear the lock. Only for the holder, or a bucket that is not yet reachable. */
static inline void sdepot_bucket_publish(struct sdepot_bucket *bucket, u32 head)
{
	/* Pairs with sdepot_bucket_head() and sdepot_bucket_trylock(). */
	atomic_set_release(&bucket->word, head << 1);
}

bool sdepot_bucket_trylock(struct sdepot_bucket *bucket);
bool sdepot_bucket_any_held(void);
void sdepot_bucket_unlock(struct sdepot_bucket *bucket, u32 head);

#endif /* _SDEPOT_BUCKET_H */
