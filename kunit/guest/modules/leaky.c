// SPDX-License-Identifier: GPL-2.0
/*
 * Leaks by every route, and logs what a report of them must say. It knows nothing
 * of sdepot. tidy.c is its opposite.
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/fs.h>
#include <linux/idr.h>
#include <linux/irq_work.h>
#include <linux/maple_tree.h>
#include <linux/mempool.h>
#include <linux/module.h>
#include <linux/skbuff.h>
#include <linux/vmalloc.h>

#include "kernels.h"
#include "planted.h"

/* The compiler must make the call, and kmemleak must find no pointer. */
#define lose(call) barrier_data(call)

static size_t unknown(size_t size)
{
	OPTIMIZER_HIDE_VAR(size);
	return size;
}

static void leak_kmalloc(void)
{
	int i;

	for (i = 0; i < 3; i++)
		lose(kmalloc(100, GFP_KERNEL));
	planted(direct, slab, 3, 300);
}

static void leak_large(void)
{
	lose(kzalloc(70000, GFP_KERNEL));
	lose(kzalloc(unknown(50000), GFP_KERNEL));
	planted(direct, slab, 2, 120000);
}

static void leak_strings(void)
{
	lose(kstrdup(THIS_MODULE->name, GFP_KERNEL));
	lose(kasprintf(GFP_KERNEL, "%20d", 1));
	planted(direct, slab, 2, sizeof(KBUILD_MODNAME) + 21);
}

static void leak_from_cache(void)
{
	lose(kmem_cache_alloc(shared_cache, GFP_KERNEL));
	planted(direct, slab, 1, SZ_4K);
}

static void leak_bulk(void)
{
	void *objects[5];

	WARN_ON(!kmem_cache_alloc_bulk(shared_cache, GFP_KERNEL, 5, objects));
	kmem_cache_free_bulk(shared_cache, 2, objects);
	memzero_explicit(objects, sizeof(objects));
	planted(direct, slab, 3, 3 * SZ_4K);
}

static void leak_grown_in_place(void)
{
	lose(krealloc(kmalloc(40, GFP_KERNEL), 60, GFP_KERNEL));
	planted(direct, slab, 1, 60);
}

static void leak_moved(void)
{
	lose(krealloc(kmalloc(8, GFP_KERNEL), 300, GFP_KERNEL));
	planted(direct, slab, 1, 300);
}

#define DEVRES_ALIGN (IS_ENABLED(CONFIG_ARM64) ? 128 : 8)

/* A CPU is never unbound. The size counts devres' header, and is rounded up to the slab's. */
static void leak_devm(void)
{
	const size_t header = ALIGN(BEFORE(7, 0) ? 40 : 56, DEVRES_ALIGN);

	lose(devm_kzalloc(get_cpu_device(0), 256 - header, GFP_KERNEL));
	planted(direct, slab, 1, 256);
}

static void leak_skb(void)
{
	lose(alloc_skb(SKB_WITH_OVERHEAD(2048), GFP_KERNEL));
	planted(direct, slab, 2, sizeof(struct sk_buff) + 2048);
}

static void leak_kvmalloc_small(void)
{
	lose(kvmalloc(unknown(900), GFP_KERNEL));
	planted(direct, slab, 1, 900);
}

static void leak_pages(void)
{
	lose(alloc_pages(GFP_KERNEL, 2));
	lose(get_zeroed_page(GFP_KERNEL));
	planted(direct, pages, 2, 5 * PAGE_SIZE);
}

static void leak_exact_pages(void)
{
	lose(alloc_pages_exact(5 * PAGE_SIZE, GFP_KERNEL));
	planted(direct, pages, 1, 5 * PAGE_SIZE);
}

static void leak_split_pages(void)
{
	struct page *page = alloc_pages(GFP_KERNEL, 3);

	split_page(page, 3);
	__free_page(page);
	__free_page(page + 6);
	/* The allocator hands the last freed page straight back. */
	__free_page(alloc_page(GFP_KERNEL));
	planted(direct, pages, 1, 6 * PAGE_SIZE);
}

static void leak_bulk_pages(void)
{
	struct page *pages[4] = { [1] = ZERO_PAGE(0) };

	while (alloc_pages_bulk_array(GFP_KERNEL, 4, pages) < 4)
		;
	planted(direct, pages, 3, 3 * PAGE_SIZE);
}

static void leak_vmalloc(void)
{
	lose(vmalloc(20000));
	lose(vzalloc(SZ_4M));
	planted(direct, vmalloc, 2, 20000 + SZ_4M);
}

static void leak_kvmalloc_huge(void)
{
	lose(kvmalloc(unknown(SZ_8M + 1), GFP_KERNEL));
	planted(direct, vmalloc, 1, SZ_8M + 1);
}

static void leak_percpu(void)
{
	lose(alloc_percpu(u64[8]));
	planted(direct, percpu, 1, 64 * num_possible_cpus());
}

/* The kernel leaves the pages of a pool that is destroyed while busy. */
static void leak_dma_blocks(void)
{
	struct device *dev = root_device_register(KBUILD_MODNAME);
	struct dma_pool *pool;
	dma_addr_t dma;
	void *block;

	WARN_ON(dma_coerce_mask_and_coherent(dev, DMA_BIT_MASK(64)));
	pool = dma_pool_create("leaky", dev, 96, 8, 0);
	lose(dma_pool_alloc(pool, GFP_KERNEL, &dma));
	lose(dma_pool_zalloc(pool, GFP_KERNEL, &dma));
	block = dma_pool_alloc(pool, GFP_KERNEL, &dma);
	dma_pool_free(pool, block, dma);
	dma_pool_destroy(pool);
	root_device_unregister(dev);
	planted(direct, dma, 2, 2 * 96);
}

/* The first comes from CMA where there is any. On arm64 the second comes from an atomic pool. */
static void leak_coherent(void)
{
	struct device *dev = root_device_register(KBUILD_MODNAME);
	dma_addr_t dma;

	WARN_ON(dma_coerce_mask_and_coherent(dev, DMA_BIT_MASK(64)));
	lose(dma_alloc_coherent(dev, SZ_1M, &dma, GFP_KERNEL));
	lose(dma_alloc_coherent(dev, SZ_4K, &dma, GFP_ATOMIC));
	root_device_unregister(dev);
	planted(direct, dma, 2, SZ_1M + SZ_4K);
}

static void leak_kernel_object(void)
{
	lose(mempool_create_kmalloc_pool(1, 72));
	planted(indirect, slab, 3, sizeof(mempool_t) + sizeof(void *) + 72);
}

/* Each takes one node, or for the IDA one bitmap. */
static void leak_trees(void)
{
	static DEFINE_MTREE(ranges);
	static DEFINE_XARRAY(array);
	static DEFINE_IDR(idr);
	static DEFINE_IDA(ida);

	xa_store(&array, 5, xa_mk_value(1), GFP_KERNEL);
	idr_alloc(&idr, &idr, 5, 0, GFP_KERNEL);
	WARN_ON(ida_alloc_min(&ida, 100, GFP_KERNEL) < 0);
	mtree_store_range(&ranges, 5, 9, xa_mk_value(1), GFP_KERNEL);
	planted(indirect, slab, 4,
		2 * sizeof(struct xa_node) + sizeof(struct ida_bitmap) + sizeof(struct maple_node));
}

static void leak_in_interrupt(struct irq_work *work)
{
	lose(kmalloc(77, GFP_ATOMIC));
	planted(direct, slab, 1, 77);
}

/* The callbacks here end in jumps, and work_on_cpu() leaves no other frame of ours. */
static long leak_in_tail_call(void *unused)
{
	planted(direct, slab, 1, 55);
	return (long)kmalloc(55, GFP_KERNEL);
}

/* Like anything inline, these have no place for ftrace. */
static notrace long leak_in_tail_call_untraced(void *unused)
{
	planted(direct, slab, 1, 57);
	return (long)kmalloc(57, GFP_KERNEL);
}

static notrace long leak_in_tail_call_by_pointer(void *unused)
{
	char *(*duplicate)(const char *text, gfp_t gfp) = kstrdup;

	OPTIMIZER_HIDE_VAR(duplicate);
	planted(direct, slab, 1, 5);
	return (long)duplicate("lost", GFP_KERNEL);
}

static notrace void leak_in_tail_call_in_interrupt(struct irq_work *work)
{
	planted(direct, slab, 1, 4);
	kmemdup_nul("lost", 3, GFP_ATOMIC);
}

static noinline long leak_after_two_tail_calls(void)
{
	planted(direct, vmalloc, 1, 5555);
	return (long)vmalloc(5555);
}

static long first_tail_call(void *unused)
{
	return leak_after_two_tail_calls();
}

static int leak_beneath_tail_call(int id, void *entry, void *idr)
{
	lose(kmalloc(56, GFP_KERNEL));
	planted(direct, slab, 1, 56);
	return 0;
}

/* It and the function that it leads to return to the same address. */
static int recurse_by_tail_call(int id, void *entry, void *idr)
{
	return idr_for_each(idr, leak_beneath_tail_call, idr);
}

static int leak_in_tail_call_to_ida(int id, void *entry, void *unused)
{
	static DEFINE_IDA(ida);

	planted(indirect, slab, 1, sizeof(struct ida_bitmap));
	return ida_alloc_min(&ida, 100, GFP_KERNEL);
}

static void make_tail_calls(void)
{
	static DEFINE_IRQ_WORK(work, leak_in_tail_call_in_interrupt);
	static DEFINE_IDR(idr);

	work_on_cpu(0, leak_in_tail_call, NULL);
	work_on_cpu(0, leak_in_tail_call_untraced, NULL);
	work_on_cpu(0, leak_in_tail_call_by_pointer, NULL);
	irq_work_queue(&work);
	irq_work_sync(&work);
	work_on_cpu(0, first_tail_call, NULL);
	idr_alloc(&idr, &idr, 0, 0, GFP_KERNEL);
	idr_for_each(&idr, recurse_by_tail_call, &idr);
	idr_for_each(&idr, leak_in_tail_call_to_ida, NULL);
	idr_destroy(&idr);
}

static void (*routes[])(void) = {
	leak_kmalloc, leak_large, leak_strings, leak_from_cache, leak_bulk, leak_grown_in_place,
	leak_moved, leak_devm, leak_skb, leak_kvmalloc_small, leak_pages, leak_exact_pages,
	leak_split_pages, leak_bulk_pages, leak_vmalloc, leak_kvmalloc_huge, leak_percpu,
	leak_dma_blocks, leak_coherent, leak_kernel_object, leak_trees, make_tail_calls,
};

static int __init leak_in_init(void)
{
	static DEFINE_IRQ_WORK(work, leak_in_interrupt);
	size_t i;

	lose(kmalloc(11, GFP_KERNEL));
	planted(direct, slab, 1, 11);
	for (i = 0; i < ARRAY_SIZE(routes); i++)
		READ_ONCE(routes[i])();
	irq_work_queue(&work);
	irq_work_sync(&work);
	return 0;
}
module_init(leak_in_init);

static void __exit leak_in_exit(void)
{
	lose(kmalloc(13, GFP_KERNEL));
	planted(direct, slab, 2, 13 + 3);
	kmemdup_nul("in a tail call", 2, GFP_KERNEL);
}
module_exit(leak_in_exit);

MODULE_DESCRIPTION("Leaks by every route, for tests");
MODULE_LICENSE("GPL");
