/* SPDX-License-Identifier: GPL-2.0 */
/* From the allocators' events to the ledgers. These calls work in any context. */
#ifndef _SDEPOT_WATCH_EVENTS_H
#define _SDEPOT_WATCH_EVENTS_H

#include "returns.h"
#include "watch.h"

struct allocation {
	unsigned long key;
	size_t size;
	enum allocator allocator;
	bool may_repeat;		/* another hook may have seen it already */
	const struct open_call *call;	/* that is returning it, or NULL at a tracepoint */
};

void event_alloc(const struct allocation *allocation);
void event_alloc_pages(const struct page *page, unsigned int order, const struct open_call *call);
bool event_may_be_recorded(void);
void event_missed(void);

void event_free(unsigned long key);
void event_free_slab(const void *addr);
void event_free_vmalloc(const void *addr);
void event_free_pages(const struct page *page, unsigned int order);
void event_free_if_driver(const void *addr);

bool event_is_tracked(unsigned long key);
void event_resize(unsigned long key, size_t size);

#endif /* _SDEPOT_WATCH_EVENTS_H */
