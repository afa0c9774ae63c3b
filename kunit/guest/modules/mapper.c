// SPDX-License-Identifier: GPL-2.0
/*
 * Maps memory for two devices behind an IOMMU, which gives both the same addresses.
 * With leak=1 it forgets some mappings for the first, though it frees their memory.
 */
#include <linux/dma-mapping.h>
#include <linux/iommu.h>
#include <linux/iova.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "planted.h"

#define PCI_DEVICE_ID_REDHAT_TEST 5

static bool leak;
module_param(leak, bool, 0);

static noinline void map_buffers(struct device *dev, struct page *pages, bool forget)
{
	dma_addr_t addr[3];
	int i;

	for (i = 0; i < 3; i++) {
		addr[i] = dma_map_single(dev, page_address(pages) + 100, 5000, DMA_TO_DEVICE);
		WARN_ON(dma_mapping_error(dev, addr[i]));
	}
	for (i = 2 * forget; i < 3; i++)
		dma_unmap_single(dev, addr[i], 5000, DMA_TO_DEVICE);
	if (forget)
		planted(indirect, handle, 2, 2 * sizeof(struct iova));
}

static noinline void map_a_list(struct device *dev, struct page *pages, bool forget)
{
	struct scatterlist list[2];

	sg_init_table(list, 2);
	sg_set_page(&list[0], pages + 2, 1000, 24);
	sg_set_page(&list[1], pages, PAGE_SIZE, 0);
	WARN_ON(!dma_map_sg(dev, list, 2, DMA_FROM_DEVICE));
	if (forget)
		planted(indirect, handle, 1, sizeof(struct iova));
	else
		dma_unmap_sg(dev, list, 2, DMA_FROM_DEVICE);
}

/* Its mapping does not count as well. */
static noinline void take_coherent_memory(struct device *dev, bool forget)
{
	dma_addr_t addr;
	void *memory = dma_alloc_coherent(dev, PAGE_SIZE, &addr, GFP_ATOMIC);

	if (forget)
		planted(direct, dma, 1, PAGE_SIZE);
	else
		dma_free_coherent(dev, PAGE_SIZE, memory, addr);
}

static int __init mapper_init(void)
{
	struct page *pages = alloc_pages(GFP_KERNEL, 2);
	struct pci_dev *card = NULL;
	int n = 0;

	while ((card = pci_get_device(PCI_VENDOR_ID_REDHAT, PCI_DEVICE_ID_REDHAT_TEST, card))) {
		bool forget = !n++ && leak;

		WARN_ON(!iommu_is_dma_domain(iommu_get_domain_for_dev(&card->dev)));
		map_buffers(&card->dev, pages, forget);
		map_a_list(&card->dev, pages, forget);
		take_coherent_memory(&card->dev, forget);
	}
	__free_pages(pages, 2);
	return n == 2 ? 0 : -ENODEV;
}
module_init(mapper_init);

static void __exit mapper_exit(void)
{
}
module_exit(mapper_exit);

MODULE_DESCRIPTION("Maps memory for DMA, for tests");
MODULE_LICENSE("GPL");
