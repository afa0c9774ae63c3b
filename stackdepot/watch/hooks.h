/* SPDX-License-Identifier: GPL-2.0 */
/* Between hooks.c and functions.c. */
#ifndef _SDEPOT_HOOKS_H
#define _SDEPOT_HOOKS_H

#include <linux/skbuff.h>

#include "watch.h"

/*
 * The caches of skbs are not exported, and any other of their size only costs some notes.
 * That of fast clones may have been merged with a slightly larger one.
 */
static inline bool is_for_packets(const struct kmem_cache *cache)
{
	size_t size = cache ? kmem_cache_size((struct kmem_cache *)cache) : 0;

	return IS_ENABLED(CONFIG_NET) &&
	       (size == sizeof(struct sk_buff) ||
		L1_CACHE_ALIGN(size) == L1_CACHE_ALIGN(sizeof(struct sk_buff_fclones)));
}

static inline void freed_from(const struct kmem_cache *cache, const void *addr)
{
	if (is_for_packets(cache))
		packet_freed(addr);
	else
		freed_slab(addr);
}

int functions_attach(void);
void functions_detach(void);

#endif /* _SDEPOT_HOOKS_H */
