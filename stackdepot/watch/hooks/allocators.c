// SPDX-License-Identifier: GPL-2.0
/* The routes of the slab, page and vmalloc allocators that have no tracepoint. */
#include "../events.h"
#include "allocators.h"

static void vmalloc_done(const struct open_call *call, unsigned long addr)
{
	if (addr)
		event_alloc(make_key(KEY_VMALLOC, addr), call->size, VMALLOC, .call = call);
}

ON_CALL(__vmalloc_node_range, void *, unsigned long, size, unsigned long, align,
	unsigned long, start, unsigned long, end, gfp_t, gfp, pgprot_t, prot,
	unsigned long, flags, int, node, const void *, caller)
{
	await_result(call, CALL_ENCLOSES, vmalloc_done, NULL, size);
}

ON_CALL(vfree, void, const void *, addr)
{
	event_free_vmalloc(addr);
}

ON_CALL(vfree_atomic, void, const void *, addr)
{
	event_free_vmalloc(addr);
}

/* It gives all the objects or none. */
static void slab_bulk_done(const struct open_call *call)
{
	void * const *objects = call->object;
	size_t i;

	for (i = 0; i < call->count; i++)
		event_alloc(key_of(KEY_SLAB, objects[i]), call->size, SLAB, .call = call);
}

static void slab_bulk_counted(const struct open_call *call, unsigned long count)
{
	if ((int)count)
		slab_bulk_done(call);
}

static void slab_bulk_confirmed(const struct open_call *call, unsigned long success)
{
	if ((u8)success)
		slab_bulk_done(call);
}

static void await_slab_bulk(const struct hooked_call *call, struct kmem_cache *cache, size_t count,
			    void **objects,
			    void (*done)(const struct open_call *call, unsigned long result))
{
	struct open_call *open = innermost_open_call();

	if (open && open->kind == CALL_FOR_PACKET)
		return;
	open = await_result(call, CALL_ENCLOSES, done, objects, kmem_cache_size(cache));
	if (open)
		open->count = count;
}

ON_CALL(kmem_cache_alloc_bulk, bool, struct kmem_cache *, cache, gfp_t, gfp, size_t, count,
	void **, objects)
{
	await_slab_bulk(call, cache, count, objects, slab_bulk_confirmed);
}

ON_CALL_AS(kmem_cache_alloc_bulk, slab_bulk_with_count, int, struct kmem_cache *, cache,
	   gfp_t, gfp, size_t, count, void **, objects)
{
	await_slab_bulk(call, cache, count, objects, slab_bulk_counted);
}

ON_CALL(kmem_cache_free_bulk, void, struct kmem_cache *, cache, size_t, count, void **, objects)
{
	while (count--)
		event_free_slab(objects[count]);
}

static void nolock_done(const struct open_call *call, unsigned long addr)
{
	if (!ZERO_OR_NULL_PTR(addr))
		event_alloc(make_key(KEY_SLAB, addr), call->size, SLAB, .call = call);
}

ON_CALL(_kmalloc_nolock, void *, size_t, size KMALLOC_TOKEN, gfp_t, gfp, int, node)
{
	await_result(call, CALL_ENCLOSES, nolock_done, NULL, size);
}

ON_CALL(kmalloc_nolock, void *, size_t, size, gfp_t, gfp, int, node)
{
	await_result(call, CALL_ENCLOSES, nolock_done, NULL, size);
}

ON_CALL(kfree_nolock, void, const void *, addr)
{
	event_free_slab(addr);
}

/* The driver is done with it, and the kernel can take many seconds to free it. */
static void free_after_rcu(const void *addr)
{
	if (is_vmalloc_addr(addr))
		event_free_vmalloc(addr);
	else
		event_free_slab(addr);
}

struct kvfree_rcu_head;

ON_CALL(kvfree_call_rcu, void, struct kvfree_rcu_head *, head, void *, addr)
{
	free_after_rcu(addr);
}

ON_CALL_AS(kvfree_call_rcu, kvfree_with_rcu_head, void, struct rcu_head *, head, void *, addr)
{
	free_after_rcu(addr);
}

/* With a head, the callback is really the head's offset. With none, it is the object. */
ON_CALL_AS(kvfree_call_rcu, kvfree_with_offset, void, struct rcu_head *, head,
	   rcu_callback_t, offset)
{
	free_after_rcu(head ? (void *)head - (unsigned long)offset : (void *)offset);
}

ON_CALL(kfree_call_rcu_nolock, void, struct kvfree_rcu_head *, head, void *, addr)
{
	free_after_rcu(addr);
}

/* A merged cache outlives kmem_cache_destroy(), so count it as freed here. */
ON_CALL(kmem_cache_destroy, void, struct kmem_cache *, cache)
{
	event_free_if_driver(cache);
}

/* One that moves is seen anyway, as an allocation and a free. */
static void realloc_done(const struct open_call *call, unsigned long addr)
{
	if (addr == (unsigned long)call->object)
		event_resize(make_key(is_vmalloc_addr(call->object) ? KEY_VMALLOC : KEY_SLAB, addr),
			     call->size);
}

/* Anyone may resize a watched allocation. A miss leaves its size stale, but spoils no verdict. */
static void await_realloc(const struct hooked_call *call, enum key_kind kind, const void *addr,
			  size_t size)
{
	struct open_call *open = NULL;

	if (event_is_tracked(key_of(kind, addr)))
		open = returns_hook(call->regs, call->ip + 1, CALL_OTHER);
	if (open) {
		open->done = realloc_done;
		open->object = addr;
		open->size = size;
	}
}

ON_CALL(krealloc_node_align, void *, const void *, addr, size_t, size KMALLOC_TOKEN,
	unsigned long, align, gfp_t, gfp, int, node)
{
	await_realloc(call, KEY_SLAB, addr, size);
}

ON_CALL(krealloc, void *, const void *, addr, size_t, size, gfp_t, gfp)
{
	await_realloc(call, KEY_SLAB, addr, size);
}

ON_CALL(vrealloc_node_align, void *, const void *, addr, size_t, size, unsigned long, align,
	gfp_t, gfp, int, node)
{
	await_realloc(call, KEY_VMALLOC, addr, size);
}

ON_CALL(vrealloc, void *, const void *, addr, size_t, size, gfp_t, gfp)
{
	await_realloc(call, KEY_VMALLOC, addr, size);
}

static void page_array_done(const struct open_call *call, unsigned long nr)
{
	struct page * const *array = call->object;
	unsigned long i;

	for (i = 0; i < nr; i++)
		if (i >= MAX_PREFILLED || !test_bit(i, call->prefilled))
			event_alloc_pages(array[i], 0, call);
}

static void page_list_done(const struct open_call *call, unsigned long nr)
{
	const struct list_head *link = call->object;

	while (nr--) {
		link = link->next;
		event_alloc_pages(list_entry(link, struct page, lru), 0, call);
	}
}

/* The allocator fills only the empty places of an array. */
static void await_page_bulk(const struct hooked_call *call, int nr, struct list_head *list,
			    struct page **array)
{
	struct open_call *open =
		array ? await_result(call, CALL_ENCLOSES, page_array_done, array, 0) :
			await_result(call, CALL_ENCLOSES, page_list_done, list, 0);
	int i;

	for (i = 0; open && array && i < min(nr, MAX_PREFILLED); i++)
		__assign_bit(i, open->prefilled, array[i]);
}

ON_CALL(alloc_pages_bulk, unsigned long, gfp_t, gfp, int, node, nodemask_t *, nodes, int, nr,
	struct page **, array)
{
	await_page_bulk(call, nr, NULL, array);
}

ON_CALL_AS(alloc_pages_bulk, page_bulk_with_list, unsigned long, gfp_t, gfp, int, node,
	   nodemask_t *, nodes, int, nr, struct list_head *, list, struct page **, array)
{
	await_page_bulk(call, nr, list, array);
}

ON_CALL(__alloc_pages_bulk, unsigned long, gfp_t, gfp, int, node, nodemask_t *, nodes, int, nr,
	struct list_head *, list, struct page **, array)
{
	await_page_bulk(call, nr, list, array);
}

const struct function_hook *const allocator_hooks[] = {
	&__vmalloc_node_range_hook, &vfree_hook, &vfree_atomic_hook,
	&kmem_cache_alloc_bulk_hook, &slab_bulk_with_count_hook, &kmem_cache_free_bulk_hook,
	&_kmalloc_nolock_hook, &kmalloc_nolock_hook, &kfree_nolock_hook,
	&kvfree_call_rcu_hook, &kvfree_with_rcu_head_hook, &kvfree_with_offset_hook,
	&kfree_call_rcu_nolock_hook, &kmem_cache_destroy_hook,
	&krealloc_node_align_hook, &krealloc_hook, &vrealloc_node_align_hook, &vrealloc_hook,
	&alloc_pages_bulk_hook, &page_bulk_with_list_hook, &__alloc_pages_bulk_hook,
	NULL
};
