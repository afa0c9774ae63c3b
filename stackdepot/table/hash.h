/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_HASH_H
#define _SDEPOT_HASH_H

#include "../store/record.h"

/* Random for each depot, because an id reveals three bits of its stack's hash. */
struct sdepot_seed {
	unsigned long lane[2];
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
 * indexes. The two lanes let two multiplies run at once.
 */
static __always_inline u32 sdepot_hash(const struct sdepot_seed *seed, const unsigned long *words,
				       const struct sdepot_record *record, size_t nr)
{
	unsigned long a = seed->lane[0], b = seed->lane[1] + nr, key = seed->key;

#define FRAME(i) words[record ? sdepot_record_index(record, i) : (i)]
#define ABSORB(i, j, k, l) ({					\
	a = sdepot_mix(a ^ FRAME(i), key ^ FRAME(j));		\
	b = sdepot_mix(b ^ FRAME(k), key ^ FRAME(l));		\
	true;							\
})
	sdepot_by_fours(nr, ABSORB);
#undef ABSORB
#undef FRAME
	return a ^ b;
}

#endif /* _SDEPOT_HASH_H */
