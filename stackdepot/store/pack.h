/* SPDX-License-Identifier: GPL-2.0 */
/* Making one packed block out of stacks from any number of others. */
#ifndef _SDEPOT_PACK_H
#define _SDEPOT_PACK_H

#include "kept_names.h"

struct sdepot_pack_item {
	struct sdepot_record *from;
	u16 *index;	/* indexes into the new block's table, outermost frame first */
	u32 slot;
	u32 offset;	/* of the record in the new block */
	u8 nr;
	u8 shared;
};

struct sdepot_packer {
	/* The table of all the stacks, which the new block will use too; or NULL to make one. */
	struct sdepot_addrs *common;
	struct sdepot_pack_item *items;
	struct sdepot_pack_addr *addrs;
	u16 *indexes;	/* of all items */
	u16 *by_hash;	/* open addressing, into @addrs */
	u32 hash_bits;
	u32 nr_items, nr_addrs, nr_indexes, nr_names;
	u32 len;	/* of all new records, in u16s */
};

int sdepot_packer_init(struct sdepot_packer *packer, const struct sdepot_load *load,
		       struct sdepot_addrs *common, gfp_t gfp);
void sdepot_packer_free(struct sdepot_packer *packer);
void sdepot_packer_add(struct sdepot_packer *packer, u32 slot, struct sdepot_stack stack);
size_t sdepot_packer_plan(struct sdepot_packer *packer);
struct sdepot_block *sdepot_packer_write(struct sdepot_packer *packer, struct sdepot_kept *kept,
					 gfp_t gfp);

#endif /* _SDEPOT_PACK_H */
