/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_HASH_H
#define _SDEPOT_HASH_H

#include "../store/record.h"

/* Random for each depot, because an id reveals three bits of its stack's hash. */
struct sdepot_seed {
	unsigned long salt;
	unsigned long key;
};

#ifdef __SIZEOF_INT128__
#define sdepot_wide_t unsigned __int128
#else
#define sdepot_wide_t u64
#endif

/* Add the high half of the product to the low, so that every input bit affects the low bits. */
static __always_inline unsigned long sdepot_mix(unsigned long a, unsigned long b)
{
#ifdef __x86_64__
	/* GCC would pass the halves through the stack. */
	asm("mulq %2; leaq (%%rax,%%rdx), %0" : "=r" (a), "+&a" (b) : "r" (a) : "rdx", "cc");
	return a;
#else
	sdepot_wide_t product = (sdepot_wide_t)a * b;

	return (unsigned long)product + (unsigned long)(product >> (sizeof(product) * 4));
#endif
}

/*
 * Hash @nr frames, at least one. They are @words, or with @record, the @words that it
 * indexes. No multiply waits for another. Each pair of frames has its own salt instead, so
 * that their order counts.
 */
static __always_inline u32 sdepot_hash(const struct sdepot_seed *seed, const unsigned long *words,
				       const struct sdepot_record *record, size_t nr)
{
	unsigned long salt = seed->salt, key = seed->key, sum = nr;

#define FRAME(i) words[record ? sdepot_record_index(record, i) : (i)]
#define PAIR(i, j) (sum ^= sdepot_mix(salt ^ FRAME(i), key ^ FRAME(j)), salt += key)
#define ABSORB(i, j, k, l) (PAIR(i, j), PAIR(k, l), true)
	sdepot_by_fours(nr, ABSORB);
#undef ABSORB
#undef PAIR
#undef FRAME
	return sum;
}

#endif /* _SDEPOT_HASH_H */
