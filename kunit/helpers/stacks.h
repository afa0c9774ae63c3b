/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up stacks, for all the tests. None of their frames is a kernel address. */
#ifndef _SDEPOT_TEST_STACKS_H
#define _SDEPOT_TEST_STACKS_H

#include <linux/string.h>

#include "../../stackdepot/depot/depot.h"

#define TEST_DEPTH 16

struct test_stack {
	unsigned int nr;
	unsigned long frames[TEST_DEPTH];
};

/* A different stack for each @n, of 4 to 16 frames that repeat as real ones do. */
static inline struct test_stack nth_stack(u32 n)
{
	struct test_stack stack = { .nr = 4 + n % 13 };
	unsigned int i;

	for (i = 0; i < stack.nr; i++)
		stack.frames[i] = 0x100000 * (i + 1) + (i < 4 ? (u8)(n >> 8 * i) : n % 7);
	return stack;
}

/*
 * A different stack for each @n, all with the same hash in @depot: a frame that
 * equals the key makes a factor of zero.
 */
static inline struct test_stack colliding_stack(const struct sdepot *depot, u32 n)
{
	return (struct test_stack){ 4, { n, depot->table.seed.key, 1, 2 } };
}

static inline sdepot_id_t save_stack(struct sdepot *depot, struct test_stack stack, gfp_t gfp)
{
	return sdepot_save(depot, stack.frames, stack.nr, gfp);
}

static inline sdepot_id_t get_stack(struct sdepot *depot, struct test_stack stack, gfp_t gfp)
{
	return sdepot_get(depot, stack.frames, stack.nr, gfp);
}

static inline bool id_names(struct sdepot *depot, sdepot_id_t id, struct test_stack stack)
{
	unsigned long frames[TEST_DEPTH + 1];

	return sdepot_fetch(depot, id, frames, TEST_DEPTH + 1) == (int)stack.nr &&
	       !memcmp(frames, stack.frames, stack.nr * sizeof(*frames));
}

static inline struct sdepot_stats stats_of(struct sdepot *depot)
{
	struct sdepot_stats stats;

	sdepot_read_stats(depot, &stats);
	return stats;
}

#endif /* _SDEPOT_TEST_STACKS_H */
