// SPDX-License-Identifier: GPL-2.0
/*
 * Whether the hooks and rules fit this kernel. A private watch sees one allocation by each route,
 * and must have exactly that live, and then nothing once it is freed.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>

#include "hooks/dma.h"
#include "kernel_headers.h"
#include "live.h"
#include "selfcheck.h"
#include "verdict.h"

#define BULK		3
#define BLOCK_BYTES	96

struct check {
	struct watch *watch;
	struct kmem_cache *cache;
	struct device *dev;
	struct dma_pool *pool;
	const char *route;
	int err;
};

/* The watch has just @allocs live, of which @key has @size. A failed allocation has no key. */
static void expect(struct check *check, unsigned int allocs, unsigned long key, size_t size)
{
	struct watch *watch = check->watch;
	struct sdepot_ledger_stats stats;
	u64 live;
	int err;

	/* Adding up allocates too. */
	bitmap_zero(watch->tasks_inside, WATCH_TASK_BITS);
	err = sdepot_ledger_read_stats(watch->ledger, &stats);
	live = stats.live[SDEPOT_DIRECT].allocs + stats.live[SDEPOT_INDIRECT].allocs;
	if (!err && !check->err &&
	    (live != allocs || stats.replaced || atomic_long_read(&watch->missed) ||
	     (allocs && sdepot_ledger_adjust(watch->ledger, key, 0) != size))) {
		pr_err("cannot watch: on this kernel, the hooks %s by the route \"%s\"\n",
		       allocs ? "do not see exactly what is allocated" : "miss a free", check->route);
		err = -EOPNOTSUPP;
	}
	check->err = check->err ?: err;
	watch_task_is_inside(watch, current);
}

/* Return whether there is anything to free. */
static bool expect_one(struct check *check, enum key_kind kind, const void *addr, size_t size)
{
	if (addr)
		expect(check, 1, key_of(kind, addr), size);
	else
		check->err = -ENOMEM;
	return addr;
}

static void by_kmalloc(struct check *check)
{
	void *addr = kmalloc(100, GFP_KERNEL);

	expect_one(check, KEY_SLAB, addr, 100);
	kfree(addr);
}

static void by_large_kmalloc(struct check *check)
{
	void *addr = kmalloc(KMALLOC_MAX_CACHE_SIZE + 1, GFP_KERNEL);

	expect_one(check, KEY_SLAB, addr, KMALLOC_MAX_CACHE_SIZE + 1);
	kfree(addr);
}

static void by_krealloc(struct check *check)
{
	void *addr = kmalloc(100, GFP_KERNEL);

	addr = addr ? krealloc(addr, 110, GFP_KERNEL) ?: addr : NULL;
	expect_one(check, KEY_SLAB, addr, 110);
	kfree(addr);
}

static void by_kmalloc_nolock(struct check *check)
{
#ifdef kmalloc_nolock
	void *addr = kmalloc_nolock(100, 0, NUMA_NO_NODE);

	/* It may fail for no more reason than a lock that is held. */
	if (addr && expect_one(check, KEY_SLAB, addr, 100))
		kfree_nolock(addr);
#endif
}

static void by_kfree_rcu(struct check *check)
{
	struct { long before; struct rcu_head rcu; } *object = kmalloc(sizeof(*object), GFP_KERNEL);

	if (expect_one(check, KEY_SLAB, object, sizeof(*object)))
		kfree_rcu(object, rcu);
}

static void by_slab_cache(struct check *check)
{
	void *addr = kmem_cache_alloc(check->cache, GFP_KERNEL);

	if (expect_one(check, KEY_SLAB, addr, kmem_cache_size(check->cache)))
		kmem_cache_free(check->cache, addr);
}

static void by_slab_bulk(struct check *check)
{
	void *objects[BULK];

	if (!kmem_cache_alloc_bulk(check->cache, GFP_KERNEL, BULK, objects)) {
		check->err = -ENOMEM;
		return;
	}
	expect(check, BULK, key_of(KEY_SLAB, objects[BULK - 1]), kmem_cache_size(check->cache));
	kmem_cache_free_bulk(check->cache, BULK, objects);
}

static void by_pages(struct check *check)
{
	struct page *page = alloc_pages(GFP_KERNEL, 1);

	if (!page) {
		check->err = -ENOMEM;
		return;
	}
	expect(check, 1, block_key(page_to_pfn(page), 1), 2 * PAGE_SIZE);
	__free_pages(page, 1);
}

static void by_page_bulk(struct check *check)
{
	struct page *pages[BULK] = {};
	unsigned long nr = alloc_pages_bulk_array(GFP_KERNEL, BULK, pages);

	if (nr)
		expect(check, nr, block_key(page_to_pfn(pages[nr - 1]), 0), PAGE_SIZE);
	while (nr--)
		__free_page(pages[nr]);
}

static void by_vmalloc(struct check *check)
{
	void *addr = vmalloc(10000);

	expect_one(check, KEY_VMALLOC, addr, 10000);
	vfree(addr);
}

static void by_percpu(struct check *check)
{
	u64 __percpu *addr = alloc_percpu(u64);

	expect_one(check, KEY_PERCPU, (void *)(__force unsigned long)addr, sizeof(u64) * num_possible_cpus());
	free_percpu(addr);
}

static void by_coherent_dma(struct check *check)
{
	dma_addr_t handle;
	void *addr = dma_alloc_coherent(check->dev, 2 * PAGE_SIZE, &handle, GFP_KERNEL | __GFP_NOWARN);

	/* Not every platform has coherent memory for a made-up device. */
	if (addr && expect_one(check, KEY_DMA, addr, 2 * PAGE_SIZE))
		dma_free_coherent(check->dev, 2 * PAGE_SIZE, addr, handle);
}

static void by_dma_pool(struct check *check)
{
	dma_addr_t handle;
	void *addr = dma_pool_alloc(check->pool, GFP_KERNEL | __GFP_NOWARN, &handle);

	if (addr && expect_one(check, KEY_DMA, addr, BLOCK_BYTES))
		dma_pool_free(check->pool, addr, handle);
}

/* The first packet leaves its head in NAPI's cache, where the second may find it. */
static void by_packets(struct check *check)
{
#ifdef CONFIG_NET
	int i;

	for (i = 0; i < 2; i++) {
		struct sk_buff *skb;

		local_bh_disable();
		skb = __alloc_skb(100, GFP_ATOMIC, i ? SKB_ALLOC_NAPI : 0, NUMA_NO_NODE);
		local_bh_enable();
		if (!skb)
			return;
		expect(check, 2, key_of(KEY_SLAB, skb), sizeof(*skb));
		local_bh_disable();
		skb->alloc_cpu = smp_processor_id();
		napi_consume_skb(skb, 1);
		local_bh_enable();
	}
#endif
}

/* The watch's "module" is this one call instruction, in the caller. */
static noinline void locate(struct check *check)
{
	watch_set_text(&check->watch->members->text, (struct sdepot_range){ _RET_IP_ - 1, 1 });
}

static const struct route {
	const char *name;
	void (*run)(struct check *check);
} routes[] = {
	{ "none", locate },
	{ "kmalloc", by_kmalloc },
	{ "large kmalloc", by_large_kmalloc },
	{ "krealloc", by_krealloc },
	{ "kmalloc_nolock", by_kmalloc_nolock },
	{ "kfree_rcu", by_kfree_rcu },
	{ "kmem_cache_alloc", by_slab_cache },
	{ "kmem_cache_alloc_bulk", by_slab_bulk },
	{ "alloc_pages", by_pages },
	{ "alloc_pages_bulk", by_page_bulk },
	{ "vmalloc", by_vmalloc },
	{ "alloc_percpu", by_percpu },
	{ "dma_alloc_coherent", by_coherent_dma },
	{ "dma_pool_alloc", by_dma_pool },
	{ "alloc_skb", by_packets },
};

static noinline __noclone void take_route(struct check *check, const struct route *route)
{
	check->route = route->name;
	READ_ONCE(route->run)(check);
	expect(check, 0, 0, 0);
}

static void take_routes(struct check *check)
{
	size_t i;

	mutex_lock(&watch_lock);
	watch_activate(check->watch);
	mutex_unlock(&watch_lock);
	for (i = 0; i < ARRAY_SIZE(routes) && !check->err; i++)
		take_route(check, &routes[i]);
	mutex_lock(&watch_lock);
	watch_deactivate(check->watch);
	mutex_unlock(&watch_lock);
	synchronize_rcu_expedited();
	live_uncount_all(check->watch);
}

static int prepare(struct check *check)
{
	struct sdepot_ledger_config config = {
		.depot.max_bytes = SZ_1M, .max_bytes = SZ_1M, .tracker = &check->watch->tracker,
	};

	verdict_init(check->watch);
	check->watch->ledger = sdepot_ledger_create(KBUILD_MODNAME ".check", &config);
	check->watch->depot = sdepot_ledger_depot(check->watch->ledger);
	check->dev = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(check->watch->ledger) || IS_ERR(check->dev))
		return PTR_ERR_OR_ZERO(check->watch->ledger) ?: PTR_ERR(check->dev);
	dma_coerce_mask_and_coherent(check->dev, DMA_BIT_MASK(64));
	check->cache = kmem_cache_create(KBUILD_MODNAME, 72, 0, SLAB_NO_MERGE, NULL);
	check->pool = dma_pool_create(KBUILD_MODNAME, check->dev, BLOCK_BYTES, sizeof(long), 0);
	return check->cache && check->pool ? dma_hooks_init(check->dev) : -ENOMEM;
}

/* The hooks are attached, and no watch is active. A failure is logged with its route. */
int selfcheck_run(void)
{
	static const struct watch_request request = { .nr = 1 };
	struct check *check = kzalloc(sizeof(*check), GFP_KERNEL);
	int err;

	if (check)
		check->watch = watch_alloc(&request);
	if (!check || !check->watch) {
		kfree(check);
		return -ENOMEM;
	}
	check->err = prepare(check);
	if (!check->err)
		take_routes(check);
	dma_pool_destroy(check->pool);
	kmem_cache_destroy(check->cache);
	if (!IS_ERR(check->dev))
		root_device_unregister(check->dev);
	sdepot_ledger_destroy(check->watch->ledger);
	err = check->err;
	kvfree(check->watch);
	kfree(check);
	return err;
}
