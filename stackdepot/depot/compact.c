// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction, under the rewrite lock. Sealed blocks are taken in groups, and the live
 * stacks of each group move to one packed block. What else they held stays behind and
 * is freed: reclaimed records, and the addresses and names that only those used.
 *
 * Stacks that pack very well leave many tiny blocks, and each takes a block number. When
 * the free numbers no longer cover the rest of the budget, further passes merge those.
 */
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "../store/pack.h"
#include "compact.h"

struct compaction {
	struct sdepot *depot;
	gfp_t gfp;
	bool merging;			/* this pass is to free block numbers, not bytes */
	bool merged;			/* this pass has freed some */
	u32 *next_slot;			/* lists the slots of each block; NULL if memory is short */
	struct sdepot_block *group;
	struct sdepot_load load;	/* of @group */
	size_t size;			/* what @group is likely to need at most */
	long released;			/* bytes; a merge can take more than it frees */
	size_t put_off;			/* bytes of blocks that the kernel had no memory to repack */
};

/* The size of a block that holds @load with nothing shared. */
static size_t unpacked_size(struct sdepot_load load)
{
	return sizeof(struct sdepot_block) + (load.addrs + 3) * sizeof(long) + load.addrs / 8 +
	       (load.stacks + load.frames + load.frames / SDEPOT_MAX_FRAMES) * sizeof(u16);
}

static size_t likely_size(const struct sdepot_block *block)
{
	return min(unpacked_size(block->live), sizeof(*block) + sdepot_block_used(block));
}

static size_t cost_of(const struct sdepot_block *block)
{
	return sdepot_cost(block->size) + sdepot_cost(sdepot_kept_size(sdepot_kept_count(block)));
}

/* Mark the blocks that take no more writes, and reset what survey() fills in. */
static void seal(struct sdepot *depot, bool merging)
{
	struct sdepot_store *store = &depot->table.store;
	struct sdepot_block *open, *spare, *block;
	u32 n;

	/* With the lock, no block is added, so writes can only move on to this spare. */
	mutex_lock(&depot->refill_lock);
	if (!merging)
		atomic_long_set(&store->loose, 0);
	open = rcu_dereference_raw(store->open);
	spare = rcu_dereference_raw(open->spare);
	sdepot_for_each_block(block, n, store) {
		block->sealed = block != open && block != spare;
		block->live = (struct sdepot_load){};
		block->first = 0;
	}
	mutex_unlock(&depot->refill_lock);
	/* Wait for inserts into the sealed blocks, and for readers of evicted records. */
	synchronize_rcu_expedited();
}

/* Count and list the live stacks of each sealed block. */
static void survey(struct compaction *c)
{
	const struct sdepot_table *table = &c->depot->table;
	u32 end = sdepot_ids_nr_slots(&table->ids), n;

	c->next_slot = sdepot_zalloc(end * sizeof(*c->next_slot), c->gfp);
	for (n = 0; n < end; n++) {
		struct sdepot_stack stack;
		struct sdepot_load *live;

		if (!(n % SDEPOT_CHUNK_SLOTS))
			cond_resched();
		if (!sdepot_ids_at(&table->ids, n))
			continue;
		stack = sdepot_stack_in(table, sdepot_slot(&table->ids, n));
		if (!stack.block->sealed)
			continue;
		live = &stack.block->live;
		live->stacks++;
		live->frames += stack.record->nr;
		live->addrs = min(live->frames, sdepot_block_nr_addrs(stack.block));
		if (c->next_slot)
			c->next_slot[n] = stack.block->first;
		stack.block->first = n;
	}
}

/* No reader may be left in @block. */
static void free_block(struct compaction *c, struct sdepot_block *block)
{
	struct sdepot *depot = c->depot;

	mutex_lock(&depot->refill_lock);
	sdepot_store_remove(&depot->table.store, block);
	mutex_unlock(&depot->refill_lock);
	c->released += cost_of(block);
	sdepot_kept_drop(&depot->kept, block);
	sdepot_budget_free(&depot->budget, block, block->size);
}

static bool move_records(struct compaction *c, const struct sdepot_packer *packer,
			 struct sdepot_block *to)
{
	const struct sdepot_pack_item *end = packer->items + packer->nr_items, *item;
	struct sdepot_table *table = &c->depot->table;
	bool numbered;

	mutex_lock(&c->depot->refill_lock);
	numbered = sdepot_store_insert(&table->store, to);
	mutex_unlock(&c->depot->refill_lock);
	if (!numbered)
		return false;

	for (item = packer->items; item < end; item++)
		/* Pairs with sdepot_slot_place(). */
		smp_store_release(&sdepot_slot(&table->ids, item->slot)->place,
				  to->number << SDEPOT_OFFSET_BITS | item->offset);
	synchronize_rcu_expedited();
	/* Until that grace period, a save could still flag the old record as truncated. */
	for (item = packer->items; item < end; item++)
		if (sdepot_record_is_cut(item->from))
			sdepot_record_set_cut(sdepot_record_at(to, item->offset));
	return true;
}

/* Return whether the group's stacks have moved. */
static bool repack(struct compaction *c, struct sdepot_packer *packer)
{
	const struct sdepot_table *table = &c->depot->table;
	struct sdepot_block *block, *new;
	size_t cost = 0, new_cost;
	u32 n;

	for (block = c->group; block; block = block->next, cond_resched()) {
		for (n = block->first; n; n = c->next_slot[n])
			sdepot_packer_add(packer, n,
					  sdepot_stack_in(table, sdepot_slot(&table->ids, n)));
		cost += cost_of(block);
	}
	new_cost = sdepot_packer_plan(packer);
	if (!new_cost)
		return false;
	if (new_cost >= cost && !c->merging) {
		for (block = c->group; block; block = block->next)
			block->packed = true;
		return false;
	}

	if (new_cost > c->depot->budget.max - sdepot_budget_used(&c->depot->budget))
		return false;
	new = sdepot_packer_write(packer, &c->depot->kept, c->gfp);
	if (!new) {
		c->put_off += cost;
		return false;
	}
	if (!move_records(c, packer, new)) {
		sdepot_kept_drop(&c->depot->kept, new);
		sdepot_budget_free(&c->depot->budget, new, new->size);
		return false;
	}
	c->released -= cost_of(new);
	return true;
}

static bool wants_repacking(const struct sdepot_block *block)
{
	return !block->packed || block->garbage * 16 > unpacked_size(block->live);
}

static struct sdepot_load sum(struct sdepot_load a, struct sdepot_load b)
{
	return (struct sdepot_load){ a.stacks + b.stacks, a.frames + b.frames, a.addrs + b.addrs };
}

/* Replace the blocks of the group with one, and return whether that was done. */
static bool replace_group(struct compaction *c)
{
	struct sdepot_block *block = c->group, *next;
	struct sdepot_packer packer;
	bool moved = false;

	if (sdepot_packer_init(&packer, &c->load, c->gfp) || !c->next_slot) {
		for (; block; block = block->next)
			c->put_off += cost_of(block);
	} else if (repack(c, &packer)) {
		moved = true;
		for (; block; block = next) {
			next = block->next;
			free_block(c, block);
		}
	}
	sdepot_packer_free(&packer);
	return moved;
}

/* Stacks can pack worse together than apart, so drop blocks from the group until it fits. */
static void merge_group(struct compaction *c)
{
	for (; c->group->next && !c->put_off; c->group = c->group->next) {
		if (replace_group(c)) {
			c->merged = true;
			return;
		}
	}
}

static void flush_group(struct compaction *c)
{
	if (!c->group)
		return;
	if (c->merging)
		merge_group(c);
	else if (c->group->next || wants_repacking(c->group))
		replace_group(c);
	c->group = NULL;
	c->load = (struct sdepot_load){};
	c->size = 0;
}

/* Small blocks always take part, so that a few survivors do not end up with a block each. */
static bool takes_part(const struct compaction *c, const struct sdepot_block *block)
{
	return block->first && (likely_size(block) <= c->depot->table.store.max_size / 2 ||
				(!c->merging && wants_repacking(block)));
}

static bool fits_group(const struct compaction *c, const struct sdepot_block *block)
{
	/* The new block is allocated from the part of the budget that is held back. */
	if (c->size + likely_size(block) > c->depot->table.store.max_size)
		return false;
	/* The packer's scratch memory holds the stacks unpacked, so only a merge takes more. */
	return c->merging || unpacked_size(sum(c->load, block->live)) <= SDEPOT_BLOCK_MAX;
}

static void run_pass(struct compaction *c)
{
	struct sdepot_store *store = &c->depot->table.store;
	struct sdepot_block *block;
	u32 n;

	seal(c->depot, c->merging);
	survey(c);
	sdepot_for_each_block(block, n, store)
		if (block->sealed && !block->first)
			free_block(c, block);

	sdepot_for_each_block(block, n, store) {
		if (!takes_part(c, block))
			continue;
		if (!fits_group(c, block))
			flush_group(c);
		block->next = c->group;
		c->group = block;
		c->load = sum(c->load, block->live);
		c->size += likely_size(block);
	}
	flush_group(c);
	kvfree(c->next_slot);
}

/* Return -ENOMEM if some blocks were left for later because the kernel had no memory. */
int sdepot_compact(struct sdepot *depot, gfp_t gfp, size_t *released)
{
	struct sdepot_store *store = &depot->table.store;
	struct compaction c = { depot, gfp };

	lockdep_assert_held(&depot->rewrite_lock);
	run_pass(&c);
	while (!c.put_off && (!c.merging || c.merged) &&
	       sdepot_store_short_of_numbers(store, &depot->budget)) {
		c.merging = true;
		c.merged = false;
		run_pass(&c);
	}
	atomic_long_add(c.put_off, &store->loose);
	*released = max(c.released, 0L);
	return c.put_off ? -ENOMEM : 0;
}
