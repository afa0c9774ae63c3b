// SPDX-License-Identifier: GPL-2.0
/*
 * Packing sorts stacks by their outermost frames, so that those with the same callers are
 * neighbours. Some are written whole. Each of the rest stores only its inner frames, and a
 * hop to the outer frames of the last whole one. A read follows at most one hop, and
 * unpacks nothing.
 */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "pack.h"

#define LOOKAHEAD	4	/* stacks; looking further packs real ones no better */
#define MIN_SHARED	2	/* the hop takes the room of one frame */

/* Two addresses are the same only if all three fields are. */
struct sdepot_pack_addr {
	unsigned long addr;
	struct sdepot_name *name;
	bool retired;
};

int sdepot_packer_init(struct sdepot_packer *packer, const struct sdepot_load *load,
		       struct sdepot_addrs *common, gfp_t gfp)
{
	u32 addrs = common ? 1 : load->addrs + 1, hash_bits = order_base_2(addrs) + 1;

	*packer = (struct sdepot_packer){
		.common = common,
		.items = sdepot_zalloc(load->stacks * sizeof(*packer->items), gfp),
		.addrs = sdepot_zalloc(addrs * sizeof(*packer->addrs), gfp),
		.indexes = sdepot_zalloc(load->frames * sizeof(u16), gfp),
		.by_hash = sdepot_zalloc(sizeof(u16) << hash_bits, gfp),
		.hash_bits = hash_bits,
		.nr_addrs = 1,	/* as in any table, index 0 is address 0 */
	};
	return packer->items && packer->addrs && packer->indexes && packer->by_hash ? 0 : -ENOMEM;
}

void sdepot_packer_free(struct sdepot_packer *packer)
{
	kvfree(packer->items);
	kvfree(packer->addrs);
	kvfree(packer->indexes);
	kvfree(packer->by_hash);
}

/* The new block's index for address @index of @from. */
static u16 intern(struct sdepot_packer *packer, const struct sdepot_addrs *from, u16 index)
{
	struct sdepot_pack_addr new = { from->addr[index], NULL, test_bit(index, from->retired) };
	u32 at = hash_long(new.addr, packer->hash_bits);

	if (!index || packer->common)
		return index;
	if (new.retired)
		new.name = sdepot_kept_find(from, index);
	for (; packer->by_hash[at]; at = (at + 1) & (BIT(packer->hash_bits) - 1)) {
		const struct sdepot_pack_addr *old = &packer->addrs[packer->by_hash[at]];

		if (old->addr == new.addr && old->name == new.name && old->retired == new.retired)
			return packer->by_hash[at];
	}
	packer->nr_names += !!new.name;
	packer->addrs[packer->nr_addrs] = new;
	packer->by_hash[at] = packer->nr_addrs;
	return packer->nr_addrs++;
}

void sdepot_packer_add(struct sdepot_packer *packer, u32 slot, struct sdepot_stack stack)
{
	u32 i = stack.record->nr;

	packer->items[packer->nr_items++] = (struct sdepot_pack_item){
		.from = stack.record,
		.index = &packer->indexes[packer->nr_indexes],
		.slot = slot,
		.nr = i,
	};
	while (i--)
		packer->indexes[packer->nr_indexes++] =
			intern(packer, stack.addrs, sdepot_record_index(stack.record, i));
}

static u32 in_common(const struct sdepot_pack_item *a, const struct sdepot_pack_item *b)
{
	u32 nr = min(a->nr, b->nr), i;

	for (i = 0; i < nr && a->index[i] == b->index[i]; i++)
		;
	return i;
}

static int cmp_items(const void *left, const void *right)
{
	const struct sdepot_pack_item *a = left, *b = right;
	u32 i = in_common(a, b);

	cond_resched();
	return i < min(a->nr, b->nr) ? a->index[i] - b->index[i] : a->nr - b->nr;
}

/* Whether the next few items would gain more from a whole @item than it saves by sharing. */
static bool better_whole(const struct sdepot_pack_item *item, const struct sdepot_pack_item *end,
			 u32 shared)
{
	const struct sdepot_pack_item *next;
	u32 gain = 0;

	for (next = item + 1; next < end && next <= item + LOOKAHEAD; next++)
		gain += max(in_common(item, next), shared) - shared;
	return gain >= shared;
}

static size_t block_size(const struct sdepot_packer *packer)
{
	return sizeof(struct sdepot_block) + packer->len * sizeof(u16);
}

/*
 * Choose what each stack shares. Return what the block will cost, with any address table and
 * names of its own, or 0 if the stacks do not fit in one block.
 */
size_t sdepot_packer_plan(struct sdepot_packer *packer)
{
	struct sdepot_pack_item *end = packer->items + packer->nr_items, *base = NULL, *item;

	sort(packer->items, packer->nr_items, sizeof(*item), cmp_items, NULL);
	for (item = packer->items; item < end; item++) {
		u32 shared = base ? min(in_common(base, item), item->nr - 1U) : 0;

		item->offset = block_size(packer) / sizeof(u16);
		if (shared < MIN_SHARED || item->nr == SDEPOT_MAX_FRAMES ||
		    item->offset - base->offset > U16_MAX || better_whole(item, end, shared))
			base = item;
		else
			item->shared = shared;
		packer->len += sdepot_record_len(item->nr, item->shared);
	}
	if (block_size(packer) > SDEPOT_BLOCK_MAX)
		return 0;
	return sdepot_cost(block_size(packer)) + sdepot_cost(sdepot_kept_size(packer->nr_names)) +
	       (packer->common ? 0 : sdepot_cost(sdepot_addrs_size(packer->nr_addrs)));
}

static void write_records(const struct sdepot_packer *packer, struct sdepot_block *block)
{
	const struct sdepot_pack_item *item;
	const u16 *base_end = NULL;

	for (item = packer->items; item < packer->items + packer->nr_items; item++) {
		struct sdepot_record *record = sdepot_record_at(block, item->offset);
		u32 own = item->nr - item->shared, i;

		record->nr = item->nr;
		record->shared = item->shared;
		for (i = 0; i < own; i++)
			record->index[i] = item->index[item->nr - 1 - i];
		if (item->shared)
			record->index[own] = record->index - (base_end - item->shared);
		else
			base_end = &record->index[own];
		if (sdepot_record_is_cut(item->from))
			sdepot_record_set_cut(record);
	}
}

static struct sdepot_addrs *write_addrs(const struct sdepot_packer *packer,
					struct sdepot_kept *kept, gfp_t gfp)
{
	size_t size = sdepot_addrs_size(packer->nr_addrs);
	void *mem = sdepot_budget_zalloc(kept->budget, size, gfp);
	struct sdepot_name_list *names = NULL;
	struct sdepot_addrs *addrs;
	u32 i;

	if (!mem)
		return NULL;
	if (packer->nr_names) {
		names = sdepot_kept_alloc(kept, packer->nr_names, gfp);
		if (!names) {
			sdepot_budget_free(kept->budget, mem, size);
			return NULL;
		}
	}

	addrs = sdepot_addrs_init_full(mem, packer->nr_addrs);
	RCU_INIT_POINTER(addrs->names, names);
	for (i = 0; i < packer->nr_addrs; i++) {
		addrs->addr[i] = packer->addrs[i].addr;
		if (packer->addrs[i].retired)
			__set_bit(i, addrs->retired);
		if (packer->addrs[i].name)
			sdepot_kept_append(names, i, packer->addrs[i].name);
	}
	return addrs;
}

/* Return the planned block, charged to the budget but not yet in the store; or NULL. */
struct sdepot_block *sdepot_packer_write(struct sdepot_packer *packer, struct sdepot_kept *kept,
					 gfp_t gfp)
{
	size_t size = block_size(packer);
	struct sdepot_block *block = sdepot_budget_zalloc(kept->budget, size, gfp);

	if (!block)
		return NULL;
	block->addrs = packer->common ?: write_addrs(packer, kept, gfp);
	if (!block->addrs) {
		sdepot_budget_free(kept->budget, block, size);
		return NULL;
	}
	block->size = size;
	block->shares = true;
	block->sealed = true;
	block->packed = true;
	write_records(packer, block);
	return block;
}
