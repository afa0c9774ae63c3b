// SPDX-License-Identifier: GPL-2.0
/* Adding records to blocks. This takes no lock, so an NMI may add one in the middle of another. */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "store.h"

/* At most this many blocks are below full size because the depot is small or nearly full. */
#define SMALL_BLOCKS 12

/* The bytes of a record of @nr frames if every address is new. */
static size_t worst_case(unsigned int nr)
{
	return sdepot_record_len(nr, 0) * sizeof(u16) + nr * sizeof(long);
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
	u32 set = hash_long(addr, store->hint_bits), nr_addrs = sdepot_block_nr_addrs(block);
	u32 pair = READ_ONCE(store->hints[set]), first = pair & U16_MAX, cursor;
	bool keep_first;

	if (holds(block, nr_addrs, first, addr))
		return first;
	if (holds(block, nr_addrs, pair >> 16, addr))
		return pair >> 16;

	cursor = claim(block, sizeof(long), 1);
	if (!cursor)
		return -ENOSPC;
	/* Pairs with holds(). */
	smp_store_release(&block->addr[cursor_index(cursor)], addr);
	/*
	 * The oldest addresses are the most common, so keep the first hint if it is valid
	 * for this block. That also keeps the hint of address 0, which every block starts
	 * with.
	 */
	keep_first = first < nr_addrs &&
		     hash_long(READ_ONCE(block->addr[first]), store->hint_bits) == set;
	WRITE_ONCE(store->hints[set],
		   keep_first ? cursor_index(cursor) << 16 | first : cursor_index(cursor));
	return cursor_index(cursor);
}

/*
 * Fill @indexes from the first hints. Return a mask of the frames, at most BITS_PER_LONG,
 * whose hint was wrong. Branch-free, so that the loads for all frames overlap.
 */
static unsigned long guess(const struct sdepot_store *store, const struct sdepot_block *block,
			   u16 *indexes, const unsigned long *frames, size_t nr)
{
	/* Indexes below this need no test of their retired bit. */
	size_t plain = READ_ONCE(block->any_retired) ? 0 : sdepot_block_nr_addrs(block);
	const u32 *hints = store->hints, bits = store->hint_bits;
	unsigned long wrong = 0;

	while (nr--) {
		unsigned long addr = frames[nr];
		size_t index = READ_ONCE(hints[hash_long(addr, bits)]) & U16_MAX;

		index = index < plain ? index : 0;
		OPTIMIZER_HIDE_VAR(index);
		indexes[nr] = index;
		/* Pairs with intern(). */
		wrong = 2 * wrong + (smp_load_acquire(&block->addr[index]) != addr);
	}
	return wrong;
}

/* The offset of a new record in @block, or 0 if it has no room. */
static u32 block_add(const struct sdepot_store *store, struct sdepot_block *block,
		     const unsigned long *frames, unsigned int nr)
{
	u32 len = sdepot_record_len(nr, 0), from;
	u32 cursor = claim(block, worst_case(nr), -(len << SDEPOT_INDEX_BITS));
	struct sdepot_record *record;

	if (!cursor)
		return 0;
	record = sdepot_record_at(block, cursor_offset(cursor) - len);
	record->nr = nr;
	for (from = 0; from < nr; from += BITS_PER_LONG) {
		unsigned long wrong = guess(store, block, record->index + from, frames + from,
					    min_t(u32, nr - from, BITS_PER_LONG));

		for (; wrong; wrong &= wrong - 1) {
			size_t i = from + __ffs(wrong);
			int index = intern(store, block, frames[i]);

			/* A concurrent add filled the block. The partial record is garbage. */
			if (index < 0)
				return 0;
			record->index[i] = index;
		}
	}
	return cursor_offset(cursor) - len;
}

/* Store a record and return its place, or 0 if there is no room. */
u32 sdepot_store_add(struct sdepot_store *store, const unsigned long *frames, unsigned int nr)
{
	sdepot_assert_rcu();
	for (;;) {
		struct sdepot_block *block = rcu_dereference_sched(store->open), *spare;
		u32 offset = block_add(store, block, frames, nr);

		if (offset)
			return block->number << SDEPOT_OFFSET_BITS | offset;
		spare = rcu_dereference_sched(block->spare);
		if (!spare)
			return 0;
		if (unrcu_pointer(cmpxchg(&store->open, RCU_INITIALIZER(block),
					  RCU_INITIALIZER(spare))) == block)
			atomic_long_add(block->size, &store->loose);
	}
}

/*
 * True if there is a spare block. Otherwise the open block needs room for the largest
 * record, and for @bytes or a quarter of its size, whichever is less.
 */
static bool has_room(const struct sdepot_store *store, size_t bytes)
{
	const struct sdepot_block *block;
	bool room;

	rcu_read_lock_sched_notrace();
	block = rcu_dereference_raw(store->open);
	room = block && (rcu_access_pointer(block->spare) ||
			 cursor_room(atomic_read(&block->cursor)) >=
			 max(min_t(size_t, block->size / 4, bytes), worst_case(SDEPOT_MAX_FRAMES)));
	rcu_read_unlock_sched_notrace();
	return room;
}

bool sdepot_store_has_room(const struct sdepot_store *store)
{
	return has_room(store, 0);
}

bool sdepot_store_low(const struct sdepot_store *store)
{
	return !has_room(store, SZ_32K);
}

/* The size of the block to add next, or 0 if the budget allows none. */
size_t sdepot_store_next_size(const struct sdepot_store *store, const struct sdepot_budget *budget)
{
	/* Small blocks keep a small depot small; large ones repeat fewer addresses. */
	size_t size = max_t(size_t, sdepot_budget_used(budget) / 2, SDEPOT_BLOCK_FIRST);

	size = min3(size, (size_t)store->max_size, sdepot_budget_room(budget));
	/* The last number is kept for compaction, which needs one before it can free any. */
	if (size < SDEPOT_BLOCK_MIN || READ_ONCE(store->nr_blocks) >= store->max_blocks - 1)
		return 0;
	return rounddown_pow_of_two(size);
}

/* Whether growth could run out of block numbers before it runs out of budget. */
bool sdepot_store_short_of_numbers(const struct sdepot_store *store,
				   const struct sdepot_budget *budget)
{
	return store->max_blocks - READ_ONCE(store->nr_blocks) <=
	       sdepot_budget_room(budget) / store->max_size + SMALL_BLOCKS;
}

/* The bytes that addresses and records take. */
size_t sdepot_block_used(const struct sdepot_block *block)
{
	return (const void *)block->retired - (const void *)block->addr -
	       cursor_room(atomic_read(&block->cursor));
}

/* Give @block the lowest free number, if there is one. */
bool sdepot_store_insert(struct sdepot_store *store, struct sdepot_block *block)
{
	u32 n;

	lockdep_assert_held(store->refill_lock);
	for (n = 0; n < store->max_blocks; n++) {
		if (!sdepot_block(store, n)) {
			block->number = n;
			rcu_assign_pointer(store->blocks[n], block);
			WRITE_ONCE(store->nr_blocks, store->nr_blocks + 1);
			return true;
		}
	}
	return false;
}

/* Free the number of @block, which no reader can reach. */
void sdepot_store_remove(struct sdepot_store *store, const struct sdepot_block *block)
{
	lockdep_assert_held(store->refill_lock);
	RCU_INIT_POINTER(store->blocks[block->number], NULL);
	WRITE_ONCE(store->nr_blocks, store->nr_blocks - 1);
}

/*
 * Turn zeroed @mem into the spare block. With @open_now it becomes the open block instead,
 * and the old open and spare blocks take no more writes.
 */
bool sdepot_store_extend(struct sdepot_store *store, void *mem, size_t size, bool open_now)
{
	struct sdepot_block *block = mem, *open = rcu_dereference_raw(store->open);
	size_t end = size - size / sizeof(long) / BITS_PER_BYTE;

	lockdep_assert_held(store->refill_lock);
	block->size = size;
	block->retired = mem + end;
	atomic_set(&block->cursor, end / sizeof(u16) << SDEPOT_INDEX_BITS | 1);
	if (!sdepot_store_insert(store, block))
		return false;
	if (open && !open_now)
		rcu_assign_pointer(open->spare, block);
	else
		rcu_assign_pointer(store->open, block);
	return true;
}

int sdepot_store_init(struct sdepot_store *store, struct sdepot_budget *budget,
		      struct mutex *refill_lock)
{
	u32 max_blocks;

	store->refill_lock = refill_lock;
	/* The eighth of the budget that is held back must fit a block, for compaction. */
	store->max_size = min_t(size_t, rounddown_pow_of_two(budget->max / 8), SDEPOT_BLOCK_MAX);
	/*
	 * Merging keeps blocks over half of full size, so twice the numbers would do. Four
	 * times as many make merging rare.
	 */
	max_blocks = min_t(size_t, budget->max / store->max_size * 4, BIT(32 - SDEPOT_OFFSET_BITS));
	store->blocks =
		sdepot_budget_zalloc(budget, max_blocks * sizeof(*store->blocks), GFP_KERNEL);
	if (!store->blocks)
		return -ENOMEM;
	store->max_blocks = max_blocks;
	store->hint_bits = ilog2(store->max_size / 32);
	store->hints = sdepot_budget_zalloc(budget, sizeof(*store->hints) << store->hint_bits,
					    GFP_KERNEL);
	return store->hints ? 0 : -ENOMEM;
}

void sdepot_store_free(struct sdepot_store *store)
{
	u32 n;

	for (n = 0; n < store->max_blocks; n++)
		kvfree(sdepot_block(store, n));
	kvfree(store->blocks);
	kvfree(store->hints);
}
