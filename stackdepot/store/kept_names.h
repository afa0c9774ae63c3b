/* SPDX-License-Identifier: GPL-2.0 */
/* The kept names of retired addresses. All but finding one is under the rewrite lock. */
#ifndef _SDEPOT_KEPT_H
#define _SDEPOT_KEPT_H

#include "../depot/depot.h"

/* Held once in a depot, however many blocks and reloads need it. */
struct sdepot_text {
	struct rb_node node;
	unsigned int refs;	/* from the blocks' lists */
	char name[];
};

struct sdepot_text *sdepot_text_intern(struct sdepot *depot, const char *name, gfp_t gfp);

struct sdepot_text *sdepot_kept_find(const struct sdepot_block *block, u16 index);
u32 sdepot_kept_count(const struct sdepot_block *block);
size_t sdepot_kept_size(u32 count);
struct sdepot_names *sdepot_kept_alloc(struct sdepot *depot, u32 max, gfp_t gfp);
void sdepot_kept_append(struct sdepot_names *names, u16 index, struct sdepot_text *text);
void sdepot_kept_replace(struct sdepot *depot, struct sdepot_block *block,
			 struct sdepot_names *names);
void sdepot_kept_drop(struct sdepot *depot, struct sdepot_block *block);

#endif /* _SDEPOT_KEPT_H */
