/* SPDX-License-Identifier: GPL-2.0 */
/* What SLUB knows of an address. Nothing is locked, so an answer can be out of date. */
#ifndef _SDEPOT_WATCH_SLAB_SLAB_H
#define _SDEPOT_WATCH_SLAB_SLAB_H

#include <linux/bitmap.h>

#include "../compat.h"

#define SLAB_NAME_LEN	32
#define SLAB_MAX_FREE	4096	/* objects of one slab; any further ones count as live */

/* The free objects of the slab that was last asked about. Clear @slab to forget them. */
struct slab_memo {
	const struct page *slab;
	unsigned long cache, base, size;
	bool is_bookkeeping;
	DECLARE_BITMAP(free, SLAB_MAX_FREE);
};

int slab_init(void);
bool slab_is_known(void);
bool slab_object_is_free(struct slab_memo *memo, unsigned long addr);
bool slab_word_is_dead(struct slab_memo *memo, unsigned long addr);
bool slab_is_old_free_list(unsigned long where, unsigned long value);
unsigned long slab_cache_at(unsigned long addr);
struct sdepot_range slab_object_around(unsigned long addr);
unsigned long slab_object_start(unsigned long addr);
size_t slab_usable_size(unsigned long addr);
bool slab_name_of(unsigned long addr, char name[SLAB_NAME_LEN]);

#endif /* _SDEPOT_WATCH_SLAB_SLAB_H */
