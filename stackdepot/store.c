// SPDX-License-Identifier: GPL-2.0
/* Adding records to blocks. It takes no lock, so an NMI may add over an add. */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/slab.h>
#include <sdepot/depot.h>

#include "store.h"

#define FIRST_BLOCK	SZ_64K	/* a thousand typical stacks, and their reserve */

/* The bytes of a record of @nr frames if every address is new. */
static size_t worst_case(unsigned int nr)
{
	return sizeof(struct sdepot_record) + nr * (sizeof(u16) + sizeof(long));
}

static u32 cursor_offset(u32 cursor)
{
	return cursor >> SDEPOT_INDEX_BITS;
}

static u32 cursor_index(u32 cursor)
{
	return cursor & (BIT(SDEPOT_INDEX_BITS) - 1);
}

static size_t cursor_room(u32 cursor)
{
	return cursor_offset(cursor) * sizeof(u16) - sizeof(struct sdepot_block) -
	       cursor_index(cursor) * sizeof(long);
}

/* Move the cursor by @step if @need bytes are free. Return where it was, or 0. */
static u32 claim(struct sdepot_block *block, size_t need, u32 step)
{
	int old = atomic_read(&block->cursor);

	do {
		if (cursor_room(old) < need)
			return 0;
	} while (!atomic_try_cmpxchg(&block->cursor, &old, old + step));
	return old;
}

static __always_inline bool holds(const struct sdepot_block *block, u32 nr_addrs, u32 index,
				  unsigned long addr)
{
	/* Pairs with intern(). */
	return index < nr_addrs && smp_load_acquire(&block->addr[index]) == addr &&
	       !test_bit(index, block->retired);
}

/* The index of @addr in @block, or -ENOSPC. */
static int intern(const struct sdepot_store *store, struct sdepot_block *block, unsigned long addr)
{
	u32 *hint = &store->hints[hash_long(addr, store->hint_bits)];
	u32 nr_addrs = sdepot_block_nr_addrs(block);
	u32 pair = READ_ONCE(*hint), cursor;

	/* An address that is not written yet reads as 0 too, so 0 has an index of its own. */
	if (unlikely(!addr))
		return 0;
	if (holds(block, nr_addrs, pair & U16_MAX, addr))
		return pair & U16_MAX;
	if (holds(block, nr_addrs, pair >> 16, addr))
		return pair >> 16;

	cursor = claim(block, sizeof(long), 1);
	if (!cursor)
		return -ENOSPC;
	/* Pairs with holds(). */
	smp_store_release(&block->addr[cursor_index(cursor)], addr);
	WRITE_ONCE(*hint, pair << 16 | cursor_index(cursor));
	return cursor_index(cursor);
}

/* The offset of a new record in @block, or 0 if it has no room. */
static u32 block_add(const struct sdepot_store *store, struct sdepot_block *block,
		     const unsigned long *frames, unsigned int nr)
{
	u32 len = sizeof(struct sdepot_record) / sizeof(u16) + nr;
	u32 cursor = claim(block, worst_case(nr), -(len << SDEPOT_INDEX_BITS));
	struct sdepot_record *record;
	unsigned int i;

	if (!cursor)
		return 0;
	record = sdepot_record_at(block, cursor_offset(cursor) - len);
	record->nr = nr;
	for (i = 0; i < nr; i++) {
		int index = intern(store, block, frames[i]);

		/* Another add took the last of the room. Nothing leads to this record. */
		if (index < 0)
			return 0;
		record->index[i] = index;
	}
	return cursor_offset(cursor) - len;
}

/* The place of a new record, or 0 if the last block has no room. */
u32 sdepot_store_add(struct sdepot_store *store, const unsigned long *frames, unsigned int nr)
{
	for (;;) {
		u32 open = atomic_read_acquire(&store->open);
		u32 offset = block_add(store, store->blocks[open], frames, nr);

		if (offset)
			return open << SDEPOT_OFFSET_BITS | offset;
		if (open + 1 == sdepot_store_nr_blocks(store))
			return 0;
		atomic_cmpxchg(&store->open, open, open + 1);
	}
}

/* Blocks fill in order, so the last one tells how near the end is. */
static const struct sdepot_block *last_block(const struct sdepot_store *store)
{
	return store->blocks[sdepot_store_nr_blocks(store) - 1];
}

bool sdepot_store_has_room(const struct sdepot_store *store)
{
	return cursor_room(atomic_read(&last_block(store)->cursor)) >=
	       worst_case(SDEPOT_MAX_FRAMES);
}

/* The size of the block to add now, at most @room, or 0. */
size_t sdepot_store_wants(const struct sdepot_store *store, size_t room)
{
	u32 nr = sdepot_store_nr_blocks(store);
	size_t size;

	if (nr) {
		const struct sdepot_block *last = store->blocks[nr - 1];

		if (cursor_room(atomic_read(&last->cursor)) >=
		    max_t(size_t, last->size / 4, worst_case(SDEPOT_MAX_FRAMES)))
			return 0;
	}
	if (room < SDEPOT_BLOCK_MIN || nr == store->max_blocks)
		return 0;
	/* Small blocks keep a small depot small; large ones repeat fewer addresses. */
	size = min_t(size_t, FIRST_BLOCK << min(nr / 2, 2U), store->max_size);
	return min_t(size_t, size, rounddown_pow_of_two(room));
}

void sdepot_store_extend(struct sdepot_store *store, void *mem, size_t size)
{
	size_t end = size - size / sizeof(long) / BITS_PER_BYTE;
	struct sdepot_block *block = mem;

	block->size = size;
	block->retired = mem + end;
	atomic_set(&block->cursor, end / sizeof(u16) << SDEPOT_INDEX_BITS | 1);
	store->blocks[store->nr_blocks] = block;
	/* Pairs with sdepot_store_nr_blocks(). */
	smp_store_release(&store->nr_blocks, store->nr_blocks + 1);
}

int sdepot_store_init(struct sdepot_store *store, struct sdepot_budget *budget)
{
	store->max_size = clamp_t(size_t, rounddown_pow_of_two(budget->max / 8), SZ_16K,
				  SDEPOT_BLOCK_MAX);
	/* Four small blocks come first, and ever smaller ones use up the budget. */
	store->max_blocks = budget->max / store->max_size + 4 +
			    ilog2(SDEPOT_BLOCK_MAX / SDEPOT_BLOCK_MIN);
	store->blocks = sdepot_budget_zalloc(budget, store->max_blocks * sizeof(*store->blocks),
					     GFP_KERNEL);
	store->hint_bits = ilog2(store->max_size / 32);
	store->hints = sdepot_budget_zalloc(budget, sizeof(*store->hints) << store->hint_bits,
					    GFP_KERNEL);
	return store->blocks && store->hints ? 0 : -ENOMEM;
}

void sdepot_store_free(struct sdepot_store *store)
{
	u32 i;

	for (i = 0; i < store->nr_blocks; i++)
		kvfree(store->blocks[i]);
	kvfree(store->blocks);
	kvfree(store->hints);
}
