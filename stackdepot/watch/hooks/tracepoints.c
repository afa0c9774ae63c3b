// SPDX-License-Identifier: GPL-2.0
/* The events that have a tracepoint. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <trace/events/kmem.h>
#include <trace/events/percpu.h>
#include <trace/events/skb.h>

#include "../../tracepoints.h"
#include "../events.h"
#include "../vacated.h"
#include "tracepoints.h"

static void on_kmalloc(void *data, unsigned long site, const void *addr, size_t size, size_t got,
		       gfp_t gfp, int node)
{
	/* A large kmalloc can be traced twice. */
	if (!ZERO_OR_NULL_PTR(addr))
		event_alloc(key_of(KEY_SLAB, addr), size, SLAB,
			    .may_repeat = size > KMALLOC_MAX_CACHE_SIZE);
}

/* kmemleak allocates for every allocation. The rules would hide that, but not its cost to us. */
static bool is_kmemleak(unsigned long site, gfp_t gfp)
{
	static unsigned long known;
	char name[32];

	if (!IS_ENABLED(CONFIG_DEBUG_KMEMLEAK) || !(gfp & __GFP_NORETRY))
		return false;
	if (!READ_ONCE(known)) {
		snprintf(name, sizeof(name), "%ps", (void *)site);
		if (!strcmp(name, "mem_pool_alloc") || !strcmp(name, "__alloc_object"))
			WRITE_ONCE(known, site);
	}
	return site == READ_ONCE(known);
}

static void on_kmem_cache_alloc(void *data, unsigned long site, const void *addr,
				struct kmem_cache *cache, gfp_t gfp, int node)
{
	if (addr && is_kmemleak(site, gfp)) {
		struct page *slab = virt_to_head_page(addr);

		/* Nor are its slabs worth entries. They pile up whenever RCU lags. */
		event_free_pages(slab, compound_order(slab));
		return;
	}
	if (addr)
		event_alloc(key_of(KEY_SLAB, addr), kmem_cache_size(cache), SLAB);
}

static void on_mm_page_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp, int type)
{
	if (page)
		event_alloc_pages(page, order, NULL);
}

static void on_percpu_alloc_percpu(void *data, unsigned long site, bool reserved, bool atomic,
				   size_t size, size_t align, void *base, int offset,
				   void __percpu *addr, size_t got, gfp_t gfp)
{
	vacated_remove((struct sdepot_range){ (__force unsigned long)addr, size });
	event_alloc(key_of(KEY_PERCPU, addr), size * num_possible_cpus(), PERCPU);
}

static void on_kfree(void *data, unsigned long site, const void *addr)
{
	event_free_slab(addr);
}

static void on_kmem_cache_free(void *data, unsigned long site, const void *addr,
			       const struct kmem_cache *cache)
{
	event_free_slab(addr);
}

static void on_mm_page_free(void *data, struct page *page, unsigned int order)
{
	event_free_pages(page, order);
}

/* It runs under the allocator's lock. */
static void on_percpu_free_percpu(void *data, void *base, int offset, void __percpu *addr)
{
	size_t size = event_size_of(key_of(KEY_PERCPU, addr)) / num_possible_cpus();

	if (size)
		vacated_add((struct sdepot_range){ (__force unsigned long)addr, size });
	event_free(key_of(KEY_PERCPU, addr));
}

#ifdef CONFIG_NET
/* From here the head may go to NAPI's cache, and not back to the slab. */
static void on_consume_skb(void *data, CONSUME_SKB_ARGS)
{
	event_free_slab(skb);
}
#endif

static struct tracepoint_hook tracepoints[] = {
	TRACEPOINT(kfree), TRACEPOINT(kmem_cache_free), TRACEPOINT(mm_page_free),
	TRACEPOINT(percpu_free_percpu), TRACEPOINT(kmalloc), TRACEPOINT(kmem_cache_alloc),
	TRACEPOINT(mm_page_alloc), TRACEPOINT(percpu_alloc_percpu),
#ifdef CONFIG_NET
	TRACEPOINT(consume_skb),
#endif
};

int tracepoints_attach(void)
{
	vacated_clear();
	return attach_tracepoints(tracepoints, ARRAY_SIZE(tracepoints));
}

void tracepoints_detach(void)
{
	detach_tracepoints(tracepoints, ARRAY_SIZE(tracepoints));
}
