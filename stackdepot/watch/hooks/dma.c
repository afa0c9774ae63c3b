// SPDX-License-Identifier: GPL-2.0
/*
 * DMA memory is seen at the DMA API, since it can come from CMA or an atomic pool, where no
 * page event fires. A mapping behind an IOMMU is a handle: it keeps a struct iova, which
 * mostly comes from a cache.
 */
#include <linux/hash.h>
#include <linux/iommu.h>
#include <linux/iova.h>

#include "../events.h"
#include "../peek.h"
#include "dma.h"

/* A pool's first block has the address of its coherent page, which is never recorded. */
static void memory_done(const struct open_call *call, unsigned long addr)
{
	if (addr)
		event_alloc(&(struct allocation){ make_key(KEY_DMA, addr), call->size, DMA,
						  .call = call });
}

static void await_memory(const struct hooked_call *call, size_t size)
{
	await_result(call, CALL_ENCLOSES, memory_done, NULL, size);
}

ON_CALL(dma_alloc_attrs, void *, struct device *, dev, size_t, size, dma_addr_t *, handle,
	gfp_t, gfp, unsigned long, attrs)
{
	await_memory(call, size);
}

ON_CALL(dma_free_attrs, void, struct device *, dev, size_t, size, void *, addr,
	dma_addr_t, handle, unsigned long, attrs)
{
	event_free(key_of(KEY_DMA, addr));
}

ON_CALL(dma_alloc_pages, struct page *, struct device *, dev, size_t, size, dma_addr_t *, handle,
	enum dma_data_direction, dir, gfp_t, gfp)
{
	await_memory(call, size);
}

ON_CALL(dma_free_pages, void, struct device *, dev, size_t, size, struct page *, page,
	dma_addr_t, handle, enum dma_data_direction, dir)
{
	event_free(key_of(KEY_DMA, page));
}

ON_CALL(dma_alloc_noncontiguous, struct sg_table *, struct device *, dev, size_t, size,
	enum dma_data_direction, dir, gfp_t, gfp, unsigned long, attrs)
{
	await_memory(call, size);
}

ON_CALL(dma_free_noncontiguous, void, struct device *, dev, size_t, size, struct sg_table *, table,
	enum dma_data_direction, dir)
{
	event_free(key_of(KEY_DMA, table));
}

ON_CALL(cma_alloc, struct page *, struct cma *, cma, unsigned long, count, unsigned int, align,
	bool, no_warn)
{
	await_memory(call, count << PAGE_SHIFT);
}

ON_CALL(cma_release, bool, struct cma *, cma, const struct page *, page, unsigned long, count)
{
	event_free(key_of(KEY_DMA, page));
}

/* struct dma_pool is private. Which of its 32-bit words is the block size is found at load. */
static unsigned int block_size_word;

int dma_hooks_init(struct device *dev)
{
	const u32 size = 1048;
	struct dma_pool *pool = dma_pool_create(KBUILD_MODNAME, dev, size, sizeof(long), 0);
	size_t i;
	u32 word;

	if (!pool)
		return -ENOMEM;
	for (i = ksize(pool) / sizeof(u32); i--;)
		if (peek(&word, (const u32 *)pool + i) && word == size)
			block_size_word = i;
	dma_pool_destroy(pool);
	return 0;
}

ON_CALL(dma_pool_alloc, void *, struct dma_pool *, pool, gfp_t, gfp, dma_addr_t *, handle)
{
	await_memory(call, ((const u32 *)pool)[block_size_word]);
}

ON_CALL(dma_pool_free, void, struct dma_pool *, pool, void *, addr, dma_addr_t, handle)
{
	event_free(key_of(KEY_DMA, addr));
}

/* Each device has addresses of its own. */
static unsigned long mapping_key(const struct device *dev, dma_addr_t addr)
{
	return make_key(KEY_HANDLE, ((unsigned long)dev * GOLDEN_RATIO_PRIME + addr) << 3);
}

static void mapped(const struct open_call *call, dma_addr_t addr)
{
	unsigned long key = mapping_key(call->object, addr);

	/* An earlier mapping at this address may have ended along with its whole domain. */
	event_free(key);
	event_alloc(&(struct allocation){ key, sizeof(struct iova), HANDLE, .call = call });
}

static void unmapped(const struct device *dev, dma_addr_t addr)
{
	if (dev->iommu_group)
		event_free(mapping_key(dev, addr));
}

static bool is_behind_iommu(struct device *dev)
{
#ifdef CONFIG_IOMMU_DMA
	struct iommu_domain *domain = dev->iommu_group ? iommu_get_domain_for_dev(dev) : NULL;

	return domain && iommu_is_dma_domain(domain);
#else
	return false;
#endif
}

/* @result is where the call leaves the DMA address, if it does not return it. */
static void await_mapping(const struct hooked_call *call, struct device *dev,
			  void (*done)(const struct open_call *call, unsigned long result),
			  const void *result)
{
	struct open_call *open;

	if (!event_may_be_recorded() || !is_behind_iommu(dev))
		return;
	open = await_result(call, CALL_ENCLOSES, done, dev, 0);
	if (open)
		open->result = result;
}

static void address_done(const struct open_call *call, unsigned long addr)
{
	if (addr != (unsigned long)DMA_MAPPING_ERROR)
		mapped(call, addr);
}

ON_CALL(dma_map_page_attrs, dma_addr_t, struct device *, dev, struct page *, page, size_t, offset,
	size_t, size, enum dma_data_direction, dir, unsigned long, attrs)
{
	await_mapping(call, dev, address_done, NULL);
}

ON_CALL(dma_map_phys, dma_addr_t, struct device *, dev, phys_addr_t, phys, size_t, size,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	await_mapping(call, dev, address_done, NULL);
}

ON_CALL(dma_map_resource, dma_addr_t, struct device *, dev, phys_addr_t, phys, size_t, size,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	await_mapping(call, dev, address_done, NULL);
}

ON_CALL(dma_unmap_page_attrs, void, struct device *, dev, dma_addr_t, addr, size_t, size,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	unmapped(dev, addr);
}

ON_CALL(dma_unmap_phys, void, struct device *, dev, dma_addr_t, addr, size_t, size,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	unmapped(dev, addr);
}

ON_CALL(dma_unmap_resource, void, struct device *, dev, dma_addr_t, addr, size_t, size,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	unmapped(dev, addr);
}

/* A list is mapped as one range, and is known by its first address. */
static void list_done(const struct open_call *call, unsigned long nr)
{
	if ((unsigned int)nr)
		mapped(call, sg_dma_address((const struct scatterlist *)call->result));
}

static void table_done(const struct open_call *call, unsigned long err)
{
	list_done(call, !(int)err);
}

ON_CALL(dma_map_sg_attrs, unsigned int, struct device *, dev, struct scatterlist *, list, int, nr,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	await_mapping(call, dev, list_done, list);
}

ON_CALL(dma_map_sgtable, int, struct device *, dev, struct sg_table *, table,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	await_mapping(call, dev, table_done, table->sgl);
}

ON_CALL(dma_unmap_sg_attrs, void, struct device *, dev, struct scatterlist *, list, int, nr,
	enum dma_data_direction, dir, unsigned long, attrs)
{
	if (list && nr)
		unmapped(dev, sg_dma_address(list));
}

#ifdef SDEPOT_HAS_DMA_IOVA
static void range_done(const struct open_call *call, unsigned long success)
{
	if ((u8)success)
		mapped(call, ((const struct dma_iova_state *)call->result)->addr);
}

ON_CALL(dma_iova_try_alloc, bool, struct device *, dev, struct dma_iova_state *, state,
	phys_addr_t, phys, size_t, size)
{
	await_mapping(call, dev, range_done, state);
}

ON_CALL(dma_iova_free, void, struct device *, dev, struct dma_iova_state *, state)
{
	unmapped(dev, state->addr);
}

ON_CALL(dma_iova_destroy, void, struct device *, dev, struct dma_iova_state *, state,
	size_t, mapped, enum dma_data_direction, dir, unsigned long, attrs)
{
	unmapped(dev, state->addr);
}
#endif

const struct function_hook *const dma_hooks[] = {
	&dma_alloc_attrs_hook, &dma_free_attrs_hook, &dma_alloc_pages_hook, &dma_free_pages_hook,
	&dma_alloc_noncontiguous_hook, &dma_free_noncontiguous_hook,
	&cma_alloc_hook, &cma_release_hook, &dma_pool_alloc_hook, &dma_pool_free_hook,
	&dma_map_page_attrs_hook, &dma_map_phys_hook, &dma_map_resource_hook,
	&dma_unmap_page_attrs_hook, &dma_unmap_phys_hook, &dma_unmap_resource_hook,
	&dma_map_sg_attrs_hook, &dma_map_sgtable_hook, &dma_unmap_sg_attrs_hook,
#ifdef SDEPOT_HAS_DMA_IOVA
	&dma_iova_try_alloc_hook, &dma_iova_free_hook, &dma_iova_destroy_hook,
#endif
	NULL
};
