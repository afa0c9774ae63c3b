// SPDX-License-Identifier: GPL-2.0
/* DMA memory is seen at the DMA API: from CMA or an atomic pool, no page event fires. */
#include "../events.h"
#include "../peek.h"
#include "dma.h"

/* A pool's first block has the address of its coherent page, which is never recorded. */
static void memory_done(const struct open_call *call, unsigned long addr)
{
	if (addr)
		event_alloc(make_key(KEY_DMA, addr), call->size, DMA, .call = call);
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

const struct function_hook *const dma_hooks[] = {
	&dma_alloc_attrs_hook, &dma_free_attrs_hook, &dma_alloc_pages_hook, &dma_free_pages_hook,
	&dma_alloc_noncontiguous_hook, &dma_free_noncontiguous_hook,
	&cma_alloc_hook, &cma_release_hook, &dma_pool_alloc_hook, &dma_pool_free_hook,
	NULL
};
