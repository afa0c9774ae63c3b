// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction, under the rewrite lock. Sealed blocks are taken in groups, and the live
 * stacks of each group move to one packed block. The reclaimed records stay behind, and are freed.
 *
 * A group's blocks normally share an address table, and the new block uses it too. But once few
 * of a table's addresses are in use, it is dissolved: its blocks are given small tables of their
 * own, and it is freed with the dead addresses and their names.
 *
 * Stacks that pack very well leave many tiny blocks, and each takes a block number. When
 * the free numbers no longer cover the rest of the budget, further passes merge those.
 */
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "../store/pack.h"
#include "compact.h"

struct compaction {
	struct sdepot *depot;
	gfp_t gfp;
	bool merging;			/* this pass is to free block numbers, not bytes */
	bool merged;			/* this pass has freed some */
	u32 *next_slot;			/* lists the slots of each block; NULL if memory is short */
	struct sdepot_block *group;
	struct sdepot_addrs *common;	/* the table that @group keeps; NULL to make one */
	bool dissolving;		/* @group must move, since a table of it is to go */
	struct sdepot_load load;	/* of @group */
	size_t size;			/* what @group is likely to need at most */
	long released;			/* bytes; a merge can take more than it frees */
	size_t put_off;			/* bytes of blocks that the kernel had no memory to repack */
};

/* The size of a block that holds @load with nothing shared. */
static size_t unpacked_size(struct sdepot_load load)
{
	return sizeof(struct sdepot_block) +
	       (load.stacks + load.frames + load.frames / SDEPOT_MAX_FRAMES) * sizeof(u16);
}

/* The size of an address table just for @load, if the group is to have one. */
static size_t own_addrs_size(const struct compaction *c, struct sdepot_load load)
{
	return c->common ? 0 : sdepot_addrs_size(load.addrs + 1);
}

static size_t likely_size(const struct compaction *c, const struct sdepot_block *block)
{
	return min(unpacked_size(block->live), sdepot_block_used(block)) +
	       own_addrs_size(c, block->live);
}

static size_t cost_of_addrs(const struct sdepot_addrs *addrs)
{
	return sdepot_cost(addrs->size) + sdepot_cost(sdepot_kept_size(sdepot_kept_count(addrs)));
}

/* Unless the group keeps its table, a block's table is its own or is being dissolved. */
static size_t cost_of(const struct compaction *c, const struct sdepot_block *block)
{
	return sdepot_cost(block->size) + (c->common ? 0 : cost_of_addrs(block->addrs));
}

/* Mark the blocks that take no more writes, and reset what survey() fills in. */
static void seal(struct sdepot *depot, bool merging)
{
	struct sdepot_store *store = &depot->table.store;
	struct sdepot_addrs *addrs;
	struct sdepot_block *block;
	u32 n;

	/* With the lock, no block is added, so writes can only move on to the spares. */
	mutex_lock(&depot->refill_lock);
	if (!merging)
		atomic_long_set(&store->loose, 0);
	sdepot_for_each_addrs(addrs, store) {
		addrs->open = false;
		addrs->sealed = NULL;
		addrs->nr_live = 0;
		memset(addrs->live, 0, BITS_TO_LONGS(addrs->max) * sizeof(long));
	}
	sdepot_for_each_block(block, n, store) {
		block->sealed = true;
		block->live = (struct sdepot_load){};
		block->first = 0;
	}
	sdepot_for_each_unsealed(block, store) {
		block->sealed = false;
		block->addrs->open = true;
	}
	mutex_unlock(&depot->refill_lock);
	/* Wait for inserts into the sealed blocks, and for readers of evicted records. */
	synchronize_rcu_expedited();
}

static void mark_addresses(struct sdepot_stack stack)
{
	u32 i;

	for (i = 0; i < stack.record->nr; i++) {
		u16 index = sdepot_record_index(stack.record, i);

		if (!test_bit(index, stack.addrs->live)) {
			__set_bit(index, stack.addrs->live);
			stack.addrs->nr_live++;
		}
	}
}

/* Count the live addresses of each table, and count and list the stacks of each sealed block. */
static void survey(struct compaction *c)
{
	const struct sdepot_table *table = &c->depot->table;
	u32 end = sdepot_ids_end(&table->ids), n;

	c->next_slot = sdepot_zalloc(end * sizeof(*c->next_slot), c->gfp);
	for (n = 0; n < end; n++) {
		struct sdepot_stack stack;

		if (!(n % SDEPOT_CHUNK_SLOTS))
			cond_resched();
		if (!sdepot_ids_at(&table->ids, n))
			continue;
		stack = sdepot_stack_in(table, sdepot_slot(&table->ids, n));
		if (stack.addrs->evicted)
			mark_addresses(stack);
		if (!stack.block->sealed)
			continue;
		stack.block->live.stacks++;
		stack.block->live.frames += stack.record->nr;
		if (c->next_slot)
			c->next_slot[n] = stack.block->first;
		stack.block->first = n;
	}
}

/* Free @block, which is not in the store, and perhaps its table. */
static void discard(struct compaction *c, struct sdepot_block *block, bool with_addrs)
{
	struct sdepot_budget *budget = &c->depot->budget;
	struct sdepot_addrs *addrs = block->addrs;

	c->released += sdepot_cost(block->size);
	sdepot_budget_free(budget, block, block->size);
	if (with_addrs) {
		c->released += cost_of_addrs(addrs);
		sdepot_kept_drop(&c->depot->kept, addrs);
		sdepot_budget_free(budget, addrs, addrs->size);
	}
}

/* No reader may be left in @block. */
static void free_block(struct compaction *c, struct sdepot_block *block)
{
	bool last_user;

	mutex_lock(&c->depot->refill_lock);
	last_user = sdepot_store_remove(&c->depot->table.store, block);
	mutex_unlock(&c->depot->refill_lock);
	discard(c, block, last_user);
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
		cost += cost_of(c, block);
	}
	new_cost = sdepot_packer_plan(packer);
	if (!new_cost)
		return false;
	if (new_cost >= cost && !c->merging && !c->dissolving) {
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
	c->released -= cost_of(c, new);
	if (move_records(c, packer, new))
		return true;
	discard(c, new, !c->common);
	return false;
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

	if (sdepot_packer_init(&packer, &c->load, c->common, c->gfp) || !c->next_slot) {
		for (; block; block = block->next)
			c->put_off += sdepot_cost(block->size);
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
	else if (c->group->next || c->dissolving || wants_repacking(c->group))
		replace_group(c);
	c->group = NULL;
	c->load = (struct sdepot_load){};
	c->size = 0;
	c->dissolving = false;
}

/* Small blocks always take part, so that a few survivors do not end up with a block each. */
static bool takes_part(const struct compaction *c, const struct sdepot_block *block)
{
	return likely_size(c, block) <= c->depot->table.store.max_size / 2 ||
	       (!c->merging && wants_repacking(block));
}

static bool fits_group(const struct compaction *c, const struct sdepot_block *block)
{
	/* The new block is allocated from the part of the budget that is held back. */
	if (c->size + likely_size(c, block) > c->depot->table.store.max_size)
		return false;
	/* The packer's scratch memory holds the stacks unpacked, so only a merge takes more. */
	return c->merging || unpacked_size(sum(c->load, block->live)) <= SDEPOT_BLOCK_MAX;
}

/* Whether a table for each of its blocks would cost clearly less than @addrs does. */
static bool worth_dissolving(const struct compaction *c, const struct sdepot_addrs *addrs)
{
	const struct sdepot_block *block;
	size_t cost = 0;

	for (block = addrs->sealed; block; block = block->next)
		cost += sdepot_cost(sdepot_addrs_size(block->live.addrs + 1));
	return !c->merging && !addrs->open && cost < sdepot_cost(addrs->size) / 8 * 7;
}

/*
 * Put the sealed blocks of @addrs in groups, if the table is of the kind that is wanted: one
 * that stays @common to its blocks, or one that does not. That can free the table.
 */
static void group_blocks(struct compaction *c, struct sdepot_addrs *addrs, bool common)
{
	struct sdepot_block *block = addrs->sealed, *next;
	bool dissolving = worth_dissolving(c, addrs);

	if (!block || common != (addrs->open || (block->next && !dissolving)))
		return;
	addrs->sealed = NULL;
	c->common = common ? addrs : NULL;
	for (; block; block = next) {
		next = block->next;
		if (!dissolving && !takes_part(c, block))
			continue;
		if (!fits_group(c, block))
			flush_group(c);
		block->next = c->group;
		c->group = block;
		c->load = sum(c->load, block->live);
		c->size += likely_size(c, block);
		c->dissolving |= dissolving;
	}
	if (common)
		flush_group(c);
}

static void group_tables(struct compaction *c, bool common)
{
	struct sdepot_addrs *addrs = rcu_dereference_raw(c->depot->table.store.tables), *next;

	for (; addrs; addrs = next) {
		next = rcu_dereference_raw(addrs->next);
		group_blocks(c, addrs, common);
	}
	flush_group(c);
}

static void run_pass(struct compaction *c)
{
	struct sdepot_store *store = &c->depot->table.store;
	struct sdepot_block *block;
	u32 n;

	seal(c->depot, c->merging);
	survey(c);
	sdepot_for_each_block(block, n, store) {
		struct sdepot_addrs *addrs = block->addrs;

		if (block->first) {
			block->live.addrs = min(block->live.frames, sdepot_addrs_live(addrs));
			block->next = addrs->sealed;
			addrs->sealed = block;
		} else if (block->sealed) {
			free_block(c, block);
		}
	}
	/* The first kind frees budget, which the second may need for its new tables. */
	group_tables(c, true);
	group_tables(c, false);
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
	       sdepot_store_short_of_numbers(store)) {
		c.merging = true;
		c.merged = false;
		run_pass(&c);
	}
	atomic_long_add(c.put_off, &store->loose);
	*released = max(c.released, 0L);
	return c.put_off ? -ENOMEM : 0;
}
