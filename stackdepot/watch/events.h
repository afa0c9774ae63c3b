/* SPDX-License-Identifier: GPL-2.0 */
/* From the allocators' events to the ledgers. These calls work in any context. */
#ifndef _SDEPOT_WATCH_EVENTS_H
#define _SDEPOT_WATCH_EVENTS_H

#include "live.h"
#include "origin.h"

struct allocation {
	unsigned long key;
	size_t size;
	enum allocator allocator;
	bool may_repeat;		/* another hook may have seen it already */
	const struct open_call *call;	/* that is returning it, or NULL at a tracepoint */
	const struct watch *recalling;	/* for events.c */
};

/* Whether any watch might record an allocation that is made here and now. */
static __always_inline bool event_may_be_recorded(void)
{
	const struct open_call *call = innermost_open_call();
	const struct watch *watch;
	/* A call into a module gets no return hook in an NMI. */
	bool may = unlikely(call) || unlikely(in_nmi());

	if (unlikely(call) && call->kind != CALL_OTHER)
		return call->kind != CALL_ENCLOSES;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		if (unlikely(READ_ONCE(watch->records_all) || may_be_inside_unhooked(watch)))
			may = true;
	rcu_read_unlock_sched_notrace();
	return may;
}

void __event_alloc(unsigned long key, size_t size, enum allocator allocator, bool may_repeat,
		   const struct open_call *call);
void event_reuse(unsigned long key);

/* It takes the members of a struct allocation, and evaluates all but the key only if it must. */
#define event_alloc(key_, ...) do {							\
	unsigned long __key = (key_);							\
	bool __record = event_may_be_recorded();					\
											\
	if (unlikely(__record || may_be_live(first_of(__key)))) {			\
		const struct allocation __new = { __key, __VA_ARGS__ };			\
											\
		if (__record)								\
			__event_alloc(__key, __new.size, __new.allocator,		\
				      __new.may_repeat, __new.call);			\
		else if (!__new.may_repeat)						\
			event_reuse(__key);						\
	}										\
} while (0)

static __always_inline void event_alloc_pages(const struct page *page, unsigned int order,
					      const struct open_call *call)
{
	event_alloc(block_key(page_to_pfn(page), order), PAGE_SIZE << order, PAGES, .call = call);
}

void __event_free(unsigned long key);
void __event_free_pages(unsigned long pfn, unsigned int order);

static __always_inline void event_free(unsigned long key)
{
	if (unlikely(may_be_live(key)))
		__event_free(key);
}

static __always_inline void event_free_slab(const void *addr)
{
	event_free(key_of(KEY_SLAB, addr));
}

static __always_inline void event_free_vmalloc(const void *addr)
{
	event_free(key_of(KEY_VMALLOC, addr));
}

static __always_inline void event_free_pages(const struct page *page, unsigned int order)
{
	if (unlikely(may_be_live(block_key(page_to_pfn(page), 0))))
		__event_free_pages(page_to_pfn(page), order);
}

void event_missed(void);
void event_free_if_driver(const void *addr);
bool event_is_tracked(unsigned long key);
size_t event_size_of(unsigned long key);
void event_resize(unsigned long key, size_t size);

#endif /* _SDEPOT_WATCH_EVENTS_H */
