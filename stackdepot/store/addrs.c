// SPDX-License-Identifier: GPL-2.0
/* From addresses to indexes. This takes no lock, so an NMI may add one in the middle of another. */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#include "addrs.h"

/* Bounds the time of an insert. An address that finds no cell this near takes the last. */
#define MAX_PROBES 32

/* The bytes of a table of @max addresses, without hints. */
size_t sdepot_addrs_size(u32 max)
{
	return sizeof(struct sdepot_addrs) + (max + 2 * BITS_TO_LONGS(max)) * sizeof(long);
}

static struct sdepot_addrs *init(struct sdepot_addrs *addrs, size_t size, u32 max, u32 nr)
{
	addrs->size = size;
	addrs->max = max;
	addrs->retired = addrs->addr + max;
	addrs->live = addrs->retired + BITS_TO_LONGS(max);
	atomic_set(&addrs->nr, nr);
	return addrs;
}

/* Make zeroed @mem, of sdepot_addrs_size(@nr), a table whose addresses the caller writes. */
struct sdepot_addrs *sdepot_addrs_init_full(void *mem, u32 nr)
{
	return init(mem, sdepot_addrs_size(nr), nr, nr);
}

/* Make zeroed @mem an empty table. @size is a power of two. At most 3/4 of the hints get used. */
struct sdepot_addrs *sdepot_addrs_init_open(void *mem, size_t size)
{
	/* guess() also reads the cell after the last, which stays empty. */
	size_t nr_hints = size / sizeof(long), end = size - (nr_hints + 1) * sizeof(u16);
	/* An address takes a word and two bits, and each bitmap is rounded up to a word. */
	u32 max = (end - sizeof(struct sdepot_addrs) - 2 * sizeof(long)) * BITS_PER_BYTE /
		  (BITS_PER_LONG + 2);
	struct sdepot_addrs *addrs = init(mem, size, max, 1);

	addrs->hints = mem + end;
	addrs->hint_bits = ilog2(nr_hints);
	return addrs;
}

/* The index of @addr, which is added if it is new or retired; or -ENOSPC. */
static int intern(struct sdepot_addrs *addrs, unsigned long addr)
{
	u32 at = hash_long(addr, addrs->hint_bits), probes = MAX_PROBES;
	int index;

	if (!addr)
		return 0;
	/* Pairs with the release below. */
	while ((index = smp_load_acquire(&addrs->hints[at])) && --probes) {
		if (addrs->addr[index] == addr) {
			if (!test_bit(index, addrs->retired))
				return index;
			break;
		}
		at = (at + 1) & (BIT(addrs->hint_bits) - 1);
	}

	index = atomic_read(&addrs->nr);
	do {
		if (index == addrs->max)
			return -ENOSPC;
	} while (!atomic_try_cmpxchg(&addrs->nr, &index, index + 1));
	WRITE_ONCE(addrs->addr[index], addr);
	/* Pairs with the acquire above, and with guess(). */
	smp_store_release(&addrs->hints[at], index);
	return index;
}

/*
 * Fill @indexes from the first two hints of each frame. Return a mask of the frames, at most
 * BITS_PER_LONG, for which both were wrong. Branch-free, so the loads for all frames overlap.
 */
static unsigned long guess(const struct sdepot_addrs *addrs, u16 *indexes,
			   const unsigned long *frames, size_t nr)
{
	const u32 bits = addrs->hint_bits;
	const u16 *hints = addrs->hints;
	unsigned long wrong = 0;
	size_t i = nr;

	while (i--) {
		unsigned long addr = frames[i];
		const u16 *hint = &hints[hash_long(addr, bits)];
		/* Both pair with intern(). */
		size_t first = smp_load_acquire(&hint[0]), index = smp_load_acquire(&hint[1]);

		/* Keep GCC from making a branch of the choice. */
		OPTIMIZER_HIDE_VAR(index);
		index = addrs->addr[first] == addr ? first : index;
		OPTIMIZER_HIDE_VAR(index);
		indexes[i] = index;
		wrong = 2 * wrong + (addrs->addr[index] != addr);
	}
	if (READ_ONCE(addrs->any_retired))
		for (i = 0; i < nr; i++)
			wrong |= (unsigned long)test_bit(indexes[i], addrs->retired) << i;
	return wrong;
}

/* Put the index of each of @frames in @indexes. Return false if the table fills up first. */
bool sdepot_addrs_index(struct sdepot_addrs *addrs, u16 *indexes, const unsigned long *frames,
			size_t nr)
{
	size_t from;

	for (from = 0; from < nr; from += BITS_PER_LONG) {
		unsigned long wrong = guess(addrs, indexes + from, frames + from,
					    min_t(size_t, nr - from, BITS_PER_LONG));

		for (; wrong; wrong &= wrong - 1) {
			size_t i = from + __ffs(wrong);
			int index = intern(addrs, frames[i]);

			if (index < 0)
				return false;
			indexes[i] = index;
		}
	}
	return true;
}
