// SPDX-License-Identifier: GPL-2.0
/*
 * From the allocators' events to the ledgers, in any context and under any lock. All
 * layers are recorded, each under keys of its own; rules.c later hides the inner ones.
 * It knows a stack's allocator by which took_*() is its first frame.
 */
#include <linux/idr.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "watch.h"

/* Notes that the page @pfn has left a block of @order that is otherwise still live. */
static unsigned long hole_key(unsigned long pfn, unsigned int order)
{
	return block_key(pfn, order) | 4;
}

static bool on_stack(const struct watch *watch, const unsigned long *frames, unsigned int nr)
{
	/* A driver is mostly near the allocator. */
	while (nr--)
		if (watch_owns(watch, *frames++))
			return true;
	return false;
}

struct event {
	unsigned long key;
	size_t size;
	unsigned long page_order;	/* as a bit */
	bool may_repeat;
	unsigned long traced;		/* the function whose ftrace hook this is, or 0 */
};

/* ftrace's own frames can be in a trampoline, which has no lasting name. The first is ours. */
static unsigned int drop_ftrace(unsigned long *frames, unsigned int nr, unsigned long traced)
{
	unsigned int i;

	for (i = 1; i < nr; i++) {
		if (frames[i] - traced <= 2 * sizeof(long)) {
			memmove(frames + 1, frames + i, (nr - i) * sizeof(*frames));
			return nr - i + 1;
		}
	}
	return nr;
}

static void record(void *data, unsigned long *frames, unsigned int nr)
{
	const struct event *event = data;
	struct watch *watch;

	nr = tailcalls_restore(frames, nr);
	if (unlikely(event->traced))
		nr = drop_ftrace(frames, nr, event->traced);
	else if (event->size == sizeof(struct ida_bitmap) || event->size == sizeof(struct xa_node))
		nr = tailcalls_restore_ida_user(frames, nr);
	for_each_active_watch(watch) {
		if (event->may_repeat && sdepot_ledger_adjust(watch->ledger, event->key, 0) >= 0)
			continue;
		if (on_stack(watch, frames, nr)) {
			if (event->page_order & ~READ_ONCE(watch->page_orders))
				set_bit(__ffs(event->page_order), &watch->page_orders);
			sdepot_ledger_add(watch->ledger, event->key, event->size, frames, nr);
		} else if (unlikely(sdepot_ledger_remove(watch->ledger, event->key))) {
			/* Someone else has its address, so it was freed unseen. */
			atomic_long_inc(&watch->missed);
		}
	}
}

static __always_inline void took(struct event event)
{
	struct watch *watch;

	if (likely(sdepot_with_stack(0, record, &event)))
		return;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		atomic_long_inc(&watch->missed);
	rcu_read_unlock_sched_notrace();
}

noinline void took_slab(const void *addr, size_t size)
{
	/* A large kmalloc can be traced twice. */
	if (!ZERO_OR_NULL_PTR(addr))
		took((struct event){ (unsigned long)addr, size, 0, size > KMALLOC_MAX_CACHE_SIZE });
}

noinline void took_pages(const struct page *page, unsigned int order)
{
	if (page)
		took((struct event){ block_key(page_to_pfn(page), order), PAGE_SIZE << order,
				     BIT(order) });
}

noinline void took_vmalloc(const void *addr, size_t size)
{
	if (addr)
		took((struct event){ (unsigned long)addr | KEY_VMALLOC, size });
}

noinline void took_percpu(const void __percpu *addr, size_t size)
{
	took((struct event){ (__force unsigned long)addr | KEY_PERCPU, size });
}

/* A pool's blocks never overlap slab objects, so they can share keys and freed_slab(). */
noinline void took_dma(const void *addr, size_t size)
{
	if (addr)
		took((struct event){ (unsigned long)addr, size });
}

/* No memory itself, but the kernel can free none of what it stands for until it is back. */
noinline void took_handle(unsigned long handle, size_t size, unsigned long traced)
{
	/* It may have ended along with all of its kind, as when an IOMMU's domain goes. */
	freed_handle(handle);
	took((struct event){ handle | KEY_HANDLE, size, .traced = traced });
}

static void freed(unsigned long key)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		sdepot_ledger_remove(watch->ledger, key);
	rcu_read_unlock_sched_notrace();
}

void freed_slab(const void *addr)
{
	if (!ZERO_OR_NULL_PTR(addr))
		freed((unsigned long)addr);
}

static void remove_if_on_stack(void *addr, unsigned long *frames, unsigned int nr)
{
	struct watch *watch;

	nr = tailcalls_restore(frames, nr);
	for_each_active_watch(watch)
		if (on_stack(watch, frames, nr))
			sdepot_ledger_remove(watch->ledger, (unsigned long)addr);
}

/* The caller has done its part to free a slab object that others may have come to share. */
void let_go(void *addr)
{
	if (addr)
		sdepot_with_stack(0, remove_if_on_stack, addr);
}

void freed_vmalloc(const void *addr)
{
	freed((unsigned long)addr | KEY_VMALLOC);
}

void freed_percpu(const void __percpu *addr)
{
	freed((__force unsigned long)addr | KEY_PERCPU);
}

void freed_handle(unsigned long handle)
{
	freed(handle | KEY_HANDLE);
}

/*
 * A block that was split comes back in parts, and stays one allocation until the last.
 * Meanwhile a part can be handed out and freed again, which must not count twice.
 */
static void freed_part(struct sdepot_ledger *ledger, unsigned long pfn, unsigned int order,
		       unsigned int block_order)
{
	unsigned long first = round_down(pfn, BIT(block_order)), i;

	if (sdepot_ledger_adjust(ledger, hole_key(pfn, block_order), 0) >= 0)
		return;
	for (i = 0; i < BIT(order); i++)
		sdepot_ledger_note(ledger, hole_key(pfn + i, block_order), 0);
	if (sdepot_ledger_adjust(ledger, block_key(first, block_order), -(PAGE_SIZE << order)))
		return;
	sdepot_ledger_remove(ledger, block_key(first, block_order));
	for (i = 0; i < BIT(block_order); i++)
		sdepot_ledger_remove(ledger, hole_key(first + i, block_order));
}

void forget_pages(struct watch *watch, unsigned long pfn, unsigned int order)
{
	unsigned long orders = READ_ONCE(watch->page_orders);
	unsigned int outer = order + 1;

	if (orders & BIT(order) && sdepot_ledger_remove(watch->ledger, block_key(pfn, order)))
		return;
	for_each_set_bit_from(outer, &orders, BITS_PER_LONG) {
		if (sdepot_ledger_adjust(watch->ledger,
					 block_key(round_down(pfn, BIT(outer)), outer), 0) >= 0) {
			freed_part(watch->ledger, pfn, order, outer);
			return;
		}
	}
}

void freed_pages(const struct page *page, unsigned int order)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		forget_pages(watch, page_to_pfn(page), order);
	rcu_read_unlock_sched_notrace();
}

void resized(const void *addr, size_t size)
{
	unsigned long key = (unsigned long)addr | (is_vmalloc_addr(addr) ? KEY_VMALLOC : KEY_SLAB);
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		ssize_t old = sdepot_ledger_adjust(watch->ledger, key, 0);

		if (old >= 0)
			sdepot_ledger_adjust(watch->ledger, key, size - old);
	}
	rcu_read_unlock_sched_notrace();
}

struct tally {
	int delta;
	bool any;
};

static void tally_watches(void *data, unsigned long *frames, unsigned int nr)
{
	struct tally *tally = data;
	struct watch *watch;

	nr = tailcalls_restore(frames, nr);
	for_each_active_watch(watch) {
		if (on_stack(watch, frames, nr)) {
			atomic_long_add(tally->delta, &watch->unprobed);
			tally->any = true;
		}
	}
}

/* Add @delta to the count of each watch that this stack concerns, and return whether any. */
bool count_unprobed(int delta)
{
	struct tally tally = { delta };

	sdepot_with_stack(0, tally_watches, &tally);
	return tally.any;
}
