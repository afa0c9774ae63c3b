/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_HASH_H
#define _SDEPOT_HASH_H

#include <linux/types.h>

/* Random for each depot: an id shows three bits of its stack's hash. */
struct sdepot_seed {
	unsigned long lane[2];
	unsigned long key;
};

#ifdef __SIZEOF_INT128__
#define sdepot_wide_t unsigned __int128
#else
#define sdepot_wide_t u64
#endif

/* Both halves of the product, so that every bit of each factor reaches the low ones. */
static __always_inline unsigned long sdepot_mix(unsigned long a, unsigned long b)
{
	sdepot_wide_t product = (sdepot_wide_t)a * b;

	return (unsigned long)product ^ (unsigned long)(product >> (sizeof(product) * 4));
}

/*
 * Run @step(i) for each i below @nr, four at a time. The last four overlap
 * those before, since a few repeated steps cost less than one mispredicted
 * branch over the remainder. So @step must bear being repeated.
 */
#define sdepot_by_fours(nr, step) do {					\
	size_t __last = (size_t)(nr) - 4, __i;				\
									\
	if (likely((nr) >= 4)) {					\
		for (__i = 0; __i < __last; __i += 4)			\
			step(__i, __i + 1, __i + 2, __i + 3);		\
		step(__last, __last + 1, __last + 2, __last + 3);	\
	} else {							\
		step(0, (nr) / 2, (nr) - 1, 0);				\
	}								\
} while (0)

/*
 * Hash @nr frames, at least one: @words, or with @index those of @words that it
 * picks. The two lanes let two multiplies run at once.
 */
static __always_inline u32 sdepot_hash(const struct sdepot_seed *seed, const unsigned long *words,
				       const u16 *index, size_t nr)
{
	unsigned long a = seed->lane[0], b = seed->lane[1] + nr, key = seed->key;

#define FRAME(i) words[index ? index[i] : (i)]
#define ABSORB(i, j, k, l) ({					\
	a = sdepot_mix(a ^ FRAME(i), key ^ FRAME(j));		\
	b = sdepot_mix(b ^ FRAME(k), key ^ FRAME(l));		\
})
	sdepot_by_fours(nr, ABSORB);
#undef ABSORB
#undef FRAME
	return sdepot_mix(a, b);
}

#endif /* _SDEPOT_HASH_H */
