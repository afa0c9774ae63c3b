// SPDX-License-Identifier: GPL-2.0
/* A probe that asks each allocator for memory with __GFP_NOFAIL, and warns if it gets none. */
#include <linux/dmapool.h>
#include <linux/module.h>
#include <linux/skbuff.h>
#include <linux/vmalloc.h>

#include "edu.h"

#define GFP (GFP_KERNEL | __GFP_NOFAIL)

static unsigned int size = 100;
module_param(size, uint, 0400);
MODULE_PARM_DESC(size, "One that the compiler does not know");

#define MUST(take, release) do {	\
	typeof(take) it = (take);	\
					\
	if (!WARN_ON(!it))		\
		release;		\
} while (0)

static void steady_cache(void)
{
	struct kmem_cache *cache = kmem_cache_create(KBUILD_MODNAME, 200, 0, 0, NULL);
	void *two[2];

	if (!cache)
		return;
	MUST(kmem_cache_alloc(cache, GFP), kmem_cache_free(cache, it));
	MUST(kmem_cache_alloc_node(cache, GFP, 0), kmem_cache_free(cache, it));
	MUST(kmem_cache_alloc_lru(cache, NULL, GFP), kmem_cache_free(cache, it));
	MUST(kmem_cache_alloc_bulk(cache, GFP, 2, two), kmem_cache_free_bulk(cache, 2, two));
	kmem_cache_destroy(cache);
}

static void steady_dma(struct device *dev)
{
	struct dma_pool *pool = dma_pool_create(KBUILD_MODNAME, dev, 64, 64, 0);
	dma_addr_t bus;

	MUST(dma_alloc_coherent(dev, size, &bus, GFP), dma_free_coherent(dev, size, it, bus));
	if (pool)
		MUST(dma_pool_alloc(pool, GFP, &bus), dma_pool_free(pool, it, bus));
	dma_pool_destroy(pool);
}

static int steady_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	MUST(kmalloc(64, GFP), kfree(it));
	MUST(kmalloc(size, GFP), kfree(it));
	MUST(kmalloc_node(64, GFP, 0), kfree(it));
	MUST(kmalloc_node(size, GFP, 0), kfree(it));
	MUST(kmemdup(pdev, size, GFP), kfree(it));
	MUST(krealloc(NULL, size, GFP), kfree(it));
	MUST(kvmalloc(size, GFP), kvfree(it));
	MUST(kvmalloc(SZ_64K, GFP), kvfree(it));
	MUST(__vmalloc(SZ_64K, GFP), vfree(it));
	MUST(alloc_page(GFP), __free_page(it));
	MUST(alloc_pages_node(0, GFP, 0), __free_page(it));
	MUST(folio_alloc(GFP, 0), folio_put(it));
	MUST(__folio_alloc_node(GFP, 0, 0), folio_put(it));
	MUST(alloc_percpu_gfp(long, GFP), free_percpu(it));
	MUST(alloc_skb(size, GFP), kfree_skb(it));
	MUST(__netdev_alloc_skb(NULL, size, GFP), kfree_skb(it));
	steady_cache();
	steady_dma(&pdev->dev);
	return 0;
}

static struct pci_driver steady_driver = {
	.name = KBUILD_MODNAME,
	.id_table = edu_ids,
	.probe = steady_probe,
};
module_pci_driver(steady_driver);

MODULE_DESCRIPTION("Makes allocations that must not fail");
MODULE_LICENSE("GPL");
