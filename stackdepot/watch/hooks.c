// SPDX-License-Identifier: GPL-2.0
/* The tracepoints, which cannot be missed, and the attaching of every kind of hook. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <trace/events/kmem.h>
#include <trace/events/net.h>
#include <trace/events/percpu.h>
#include <trace/events/skb.h>

#include "../compat.h"
#include "../tracepoints.h"
#include "hooks.h"

static void on_kmalloc(void *data, unsigned long site, const void *addr, size_t asked, size_t got,
		       gfp_t gfp, int node)
{
	took_slab(addr, asked);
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
		freed_pages(slab, compound_order(slab));
		return;
	}
	took_slab(addr, kmem_cache_size(cache));
	if (is_for_packets(cache))
		note_object(addr, NOTE_MADE);
}

static void on_mm_page_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp, int type)
{
	took_pages(page, order);
}

static void on_percpu_alloc_percpu(void *data, unsigned long site, bool reserved, bool atomic,
				   size_t size, size_t align, void *base, int offset,
				   void __percpu *addr, size_t got, gfp_t gfp)
{
	took_percpu(addr, size * num_possible_cpus());
}

static void on_kfree(void *data, unsigned long site, const void *addr)
{
	freed_slab(addr);
}

static void on_kmem_cache_free(void *data, unsigned long site, const void *addr,
			       const struct kmem_cache *cache)
{
	freed_from(cache, addr);
}

static void on_mm_page_free(void *data, struct page *page, unsigned int order)
{
	freed_pages(page, order);
}

static void on_percpu_free_percpu(void *data, void *base, int offset, void __percpu *addr)
{
	freed_percpu(addr);
}

#ifdef CONFIG_NET
/* From here the head may go to NAPI's cache, and not back to the slab. */
static void on_consume_skb(void *data, SDEPOT_CONSUME_SKB_ARGS)
{
	packet_freed(skb);
}

static void on_netif_receive_skb(void *data, struct sk_buff *skb)
{
	packet_given(skb, NULL, NULL);
}

static void on_net_dev_queue(void *data, struct sk_buff *skb)
{
	packet_given(skb, skb->dev, NULL);
}
#endif

static struct tracepoint_hook tracepoints[] = {
	TRACEPOINT(kfree), TRACEPOINT(kmem_cache_free), TRACEPOINT(mm_page_free),
	TRACEPOINT(percpu_free_percpu), TRACEPOINT(kmalloc), TRACEPOINT(kmem_cache_alloc),
	TRACEPOINT(mm_page_alloc), TRACEPOINT(percpu_alloc_percpu),
#ifdef CONFIG_NET
	TRACEPOINT(consume_skb), TRACEPOINT(netif_receive_skb), TRACEPOINT(net_dev_queue),
#endif
};

/* No watch is active yet, so the order does not matter. */
int hooks_attach(void)
{
	int err = tailcalls_attach() ?: functions_attach() ?: probes_attach() ?:
		  attach_tracepoints(tracepoints, ARRAY_SIZE(tracepoints));

	if (err)
		hooks_detach();
	return err;
}

void hooks_detach(void)
{
	detach_tracepoints(tracepoints, ARRAY_SIZE(tracepoints));
	probes_detach();
	functions_detach();
	tailcalls_detach();
}
