// SPDX-License-Identifier: GPL-2.0
/* Adding records to blocks. This takes no lock, so an NMI may add one in the middle of another. */
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "lanes.h"
#include "store.h"

#define MIN_SIZE	SZ_4K	/* holds the largest record, or all its addresses */
#define FIRST_BLOCK	SZ_64K	/* a thousand typical stacks, plus the reserve */
#define FIRST_ADDRS	SZ_32K	/* and their addresses */
#define MIN_LANE	SZ_8K
#define BLOCK_SHARE	32	/* a block is this part of the depot, so little lies unused */
#define LAST_BLOCKS	12	/* at most this many are small because the budget is nearly spent */

/* The reserve is measured again each time that a lane or a table has filled by this much. */
#define RECORDS_STEP	256	/* u16s */
#define ADDRS_STEP	32

#define MAX_RECORD	(sdepot_record_len(SDEPOT_MAX_FRAMES, 0) * sizeof(u16))

/* The allocations of a growth. */
enum { BLOCK, ADDRS };

static size_t block_room(const struct sdepot_block *block)
{
	size_t room = 0;
	u32 i;

	for (i = 0; i < block->nr_lanes; i++)
		room += block->lanes[i].end - atomic_read(&block->lanes[i].next);
	return room * sizeof(u16);
}

/* The bytes that its header and its records take. */
size_t sdepot_block_used(const struct sdepot_block *block)
{
	return block->size - block_room(block);
}

/* The caller is an RCU reader, or holds either lock. NULL until the first refill. */
static struct sdepot_block *last_block(const struct sdepot_store *store)
{
	struct sdepot_block *block, *last = NULL;

	sdepot_for_each_unsealed(block, store)
		last = block;
	return last;
}

static bool addrs_low(const struct sdepot_addrs *addrs)
{
	return sdepot_addrs_room(addrs) < clamp_t(u32, addrs->max / 2, SDEPOT_MAX_FRAMES, SZ_2K);
}

/* Whether the newest block or its address table is too full to be the reserve. */
bool sdepot_store_low(const struct sdepot_store *store)
{
	const struct sdepot_block *last;
	bool low;

	rcu_read_lock_sched_notrace();
	last = last_block(store);
	low = !last || block_room(last) < min_t(size_t, last->size / 2, SZ_32K) ||
	      addrs_low(last->addrs);
	rcu_read_unlock_sched_notrace();
	return low;
}

/* Whether any one stack would fit now. */
bool sdepot_store_has_room(const struct sdepot_store *store)
{
	const struct sdepot_block *last;
	bool room;

	rcu_read_lock_sched_notrace();
	last = last_block(store);
	room = block_room(last) >= last->nr_lanes * MAX_RECORD &&
	       sdepot_addrs_room(last->addrs) >= SDEPOT_MAX_FRAMES;
	rcu_read_unlock_sched_notrace();
	return room;
}

/* Measuring reads every lane's cache line, so inserts do it only now and then. */
static noinline void measure_reserve(struct sdepot_store *store)
{
	bool low = sdepot_store_low(store);

	if (READ_ONCE(store->seems_low) != low)
		WRITE_ONCE(store->seems_low, low);
}

/* Return the offset of @len free u16s, or 0. */
static u32 claim(struct sdepot_block *block, u32 len)
{
	u32 i;

	for (i = 0; i < block->nr_lanes; i++) {
		struct sdepot_cursor *lane = &block->lanes[sdepot_lane(i, block->nr_lanes)];
		int offset = atomic_read(&lane->next);

		while (offset + len <= lane->end)
			if (atomic_try_cmpxchg(&lane->next, &offset, offset + len))
				return offset;
	}
	return 0;
}

/* The offset of a new record in @block, or 0 if it or its address table has no room. */
static u32 block_add(struct sdepot_store *store, struct sdepot_block *block,
		     const unsigned long *frames, unsigned int nr)
{
	struct sdepot_addrs *addrs = block->addrs;
	u32 len = sdepot_record_len(nr, 0), nr_addrs = sdepot_addrs_count(addrs);
	u32 offset = nr_addrs < addrs->max ? claim(block, len) : 0;
	struct sdepot_record *record = sdepot_record_at(block, offset);

	/* If the address table fills up meanwhile, the partial record is garbage. */
	if (!offset || !sdepot_addrs_index(addrs, record->index, frames, nr))
		return 0;
	record->nr = nr;
	if ((offset ^ (offset + len)) >= RECORDS_STEP ||
	    (nr_addrs ^ sdepot_addrs_count(addrs)) >= ADDRS_STEP)
		measure_reserve(store);
	return offset;
}

/* Store a record and return its place, or 0 if there is no room. */
u32 sdepot_store_add(struct sdepot_store *store, const unsigned long *frames, unsigned int nr)
{
	sdepot_assert_rcu();
	for (;;) {
		struct sdepot_block *block = rcu_dereference_sched(store->open), *spare;
		u32 offset = block_add(store, block, frames, nr);

		if (likely(offset))
			return block->number << SDEPOT_OFFSET_BITS | offset;
		spare = rcu_dereference_sched(block->spare);
		if (!spare)
			return 0;
		if (unrcu_pointer(cmpxchg(&store->open, RCU_INITIALIZER(block),
					  RCU_INITIALIZER(spare))) == block)
			atomic_long_add(block->size, &store->loose);
	}
}

/* The largest power of two within @wanted and @room, or 0 if that would be too small. */
static size_t fit(const struct sdepot_store *store, size_t wanted, size_t room)
{
	size_t size = min3(wanted, room, (size_t)store->max_size);

	return size < MIN_SIZE ? 0 : rounddown_pow_of_two(size);
}

/*
 * Plan the next block, with an address table if it needs a new one. Return false if the budget
 * allows none.
 */
bool sdepot_store_plan(const struct sdepot_store *store, struct sdepot_growth *growth)
{
	size_t room = sdepot_budget_room(store->budget), addrs = 0;
	size_t block = max_t(size_t, sdepot_budget_used(store->budget) / BLOCK_SHARE, FIRST_BLOCK);
	const struct sdepot_block *last;

	/* Each table repeats the common addresses, so only the first is small. */
	rcu_read_lock_sched_notrace();
	last = last_block(store);
	if (!last || addrs_low(last->addrs))
		addrs = last ? SDEPOT_BLOCK_MAX : FIRST_ADDRS;
	rcu_read_unlock_sched_notrace();

	*growth = (struct sdepot_growth){ .size[ADDRS] = fit(store, addrs, room / 2) };
	growth->size[BLOCK] = fit(store, block, room - growth->size[ADDRS]);
	/* The last number is kept for compaction, which needs one before it can free any. */
	return growth->size[BLOCK] && (growth->size[ADDRS] || !addrs) &&
	       READ_ONCE(store->nr_blocks) < store->max_blocks - 1;
}

/* Plan a block to replace the open one. Together with its table it fits what is held back. */
void sdepot_store_plan_renewal(const struct sdepot_store *store, struct sdepot_growth *growth,
			       bool new_addrs)
{
	*growth = (struct sdepot_growth){
		.size[BLOCK] = fit(store, FIRST_BLOCK, SIZE_MAX),
		.size[ADDRS] = new_addrs ? fit(store, FIRST_ADDRS, SIZE_MAX) : 0,
		.overdraft = SIZE_MAX,
	};
}

/* At most how many blocks are below full size. */
static u32 small_blocks(const struct sdepot_store *store)
{
	size_t until = min_t(size_t, store->max_size * BLOCK_SHARE, store->budget->max);

	return LAST_BLOCKS + (store->max_size > FIRST_BLOCK ? until / FIRST_BLOCK : 0);
}

/* Whether growth could run out of block numbers before it runs out of budget. */
bool sdepot_store_short_of_numbers(const struct sdepot_store *store)
{
	return store->max_blocks - READ_ONCE(store->nr_blocks) <=
	       sdepot_budget_room(store->budget) / store->max_size + small_blocks(store);
}

/* Give @block the lowest free number, if there is one, and list its address table if it is new. */
bool sdepot_store_insert(struct sdepot_store *store, struct sdepot_block *block)
{
	struct sdepot_addrs *addrs = block->addrs;
	u32 n = 0;

	lockdep_assert_held(store->refill_lock);
	while (sdepot_block(store, n))
		if (++n == store->max_blocks)
			return false;
	if (!addrs->users++) {
		RCU_INIT_POINTER(addrs->next, rcu_dereference_raw(store->tables));
		rcu_assign_pointer(store->tables, addrs);
	}
	block->number = n;
	store->blocks[n].addrs = addrs;
	rcu_assign_pointer(store->blocks[n].block, block);
	WRITE_ONCE(store->nr_blocks, store->nr_blocks + 1);
	return true;
}

/*
 * Free the number of @block, which no reader can reach. Return true if it was the last to use
 * its address table, which the caller must then free too.
 */
bool sdepot_store_remove(struct sdepot_store *store, const struct sdepot_block *block)
{
	struct sdepot_addrs __rcu **link = &store->tables;

	lockdep_assert_held(store->refill_lock);
	RCU_INIT_POINTER(store->blocks[block->number].block, NULL);
	WRITE_ONCE(store->nr_blocks, store->nr_blocks - 1);
	if (--block->addrs->users)
		return false;
	while (rcu_access_pointer(*link) != block->addrs)
		link = &rcu_dereference_raw(*link)->next;
	RCU_INIT_POINTER(*link, rcu_dereference_raw(block->addrs->next));
	return true;
}

static void init_lanes(struct sdepot_block *block)
{
	u32 nr = clamp_t(u32, block->size / MIN_LANE, 1, sdepot_nr_lanes()), i;
	u32 offset = (sizeof(*block) + nr * sizeof(*block->lanes)) / sizeof(u16);

	block->nr_lanes = nr;
	for (i = 0; i < nr; i++) {
		atomic_set(&block->lanes[i].next, offset);
		offset = block->size / sizeof(u16) / nr * (i + 1);
		block->lanes[i].end = offset;
	}
}

/*
 * Turn @growth into the last spare block. With @open_now it becomes the open block instead,
 * and the old open and spare blocks take no more writes. Return false if no number is free.
 */
bool sdepot_store_extend(struct sdepot_store *store, const struct sdepot_growth *growth,
			 bool open_now)
{
	struct sdepot_block *block = growth->mem[BLOCK], *last = last_block(store);

	lockdep_assert_held(store->refill_lock);
	block->size = growth->size[BLOCK];
	block->addrs = growth->mem[ADDRS] ?
		       sdepot_addrs_init_open(growth->mem[ADDRS], growth->size[ADDRS]) : last->addrs;
	init_lanes(block);
	if (!sdepot_store_insert(store, block))
		return false;
	if (last && !open_now)
		rcu_assign_pointer(last->spare, block);
	else
		rcu_assign_pointer(store->open, block);
	return true;
}

int sdepot_store_init(struct sdepot_store *store, struct sdepot_budget *budget,
		      struct mutex *refill_lock)
{
	u32 max_blocks;

	store->budget = budget;
	store->refill_lock = refill_lock;
	/* The eighth of the budget that is held back must fit a block and a table, for compaction. */
	store->max_size = min_t(size_t, rounddown_pow_of_two(budget->max / 16), SDEPOT_BLOCK_MAX);
	/*
	 * Merging keeps blocks over half of full size, so twice the numbers would do. Three
	 * times as many make merging rare.
	 */
	max_blocks = min_t(size_t, budget->max / store->max_size * 3 + small_blocks(store),
			   BIT(32 - SDEPOT_OFFSET_BITS));
	store->blocks =
		sdepot_budget_zalloc(budget, max_blocks * sizeof(*store->blocks), GFP_KERNEL);
	if (!store->blocks)
		return -ENOMEM;
	store->max_blocks = max_blocks;
	return 0;
}

/* The kept names must have been dropped. */
void sdepot_store_free(struct sdepot_store *store)
{
	struct sdepot_block *block;
	u32 n;

	sdepot_for_each_block(block, n, store) {
		if (!--block->addrs->users)
			kvfree(block->addrs);
		kvfree(block);
	}
	kvfree(store->blocks);
}
