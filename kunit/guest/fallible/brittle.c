// SPDX-License-Identifier: GPL-2.0
/* A probe that leaks behind each kind of failure. The size of a leak tells which kind it was. */
#include <linux/clk.h>
#include <linux/firmware.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/skbuff.h>
#include <linux/vmalloc.h>

#include "edu.h"

static bool mended, always;
module_param(mended, bool, 0600);
module_param(always, bool, 0600);
MODULE_PARM_DESC(always, "Leak 77 bytes even if no call fails");
static unsigned int only = UINT_MAX;
module_param(only, uint, 0600);
MODULE_PARM_DESC(only, "Stop after the step whose leak has this size");

#define TRY(take, release) ({		\
	typeof(take) it = (take);	\
					\
	if (it)				\
		release;		\
	it ? 0 : -ENOMEM;		\
})

static irqreturn_t brittle_interrupt(int irq, void *pdev)
{
	return IRQ_NONE;
}

/* It leaks what its first turn took. */
static noinline int brittle_loop(void)
{
	unsigned int nr = 2, i;
	void *each[2];

	OPTIMIZER_HIDE_VAR(nr);
	for (i = 0; i < nr; i++) {
		each[i] = kmalloc(1000, GFP_KERNEL);
		if (!each[i])
			break;
	}
	if (i < nr && !mended)
		return -ENOMEM;
	while (i)
		kfree(each[--i]);
	return 0;
}

static int brittle_regions(struct pci_dev *pdev)
{
	int err = pci_request_regions(pdev, KBUILD_MODNAME);

	if (!err)
		pci_release_regions(pdev);
	return err;
}

static int brittle_enable(struct pci_dev *pdev)
{
	int err = pci_enable_device(pdev);

	if (!err)
		pci_disable_device(pdev);
	return err;
}

static int brittle_vectors(struct pci_dev *pdev)
{
	int nr = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSI);

	if (nr > 0)
		pci_free_irq_vectors(pdev);
	return min(nr, 0);
}

static int brittle_irq(struct pci_dev *pdev)
{
	int err = request_irq(pdev->irq, brittle_interrupt, IRQF_SHARED, KBUILD_MODNAME, pdev);

	if (!err)
		free_irq(pdev->irq, pdev);
	return err;
}

static int brittle_coherent(struct device *dev)
{
	dma_addr_t bus;

	return TRY(dma_alloc_coherent(dev, PAGE_SIZE, &bus, GFP_KERNEL),
		   dma_free_coherent(dev, PAGE_SIZE, it, bus));
}

static int brittle_map(struct device *dev, void *buffer)
{
	dma_addr_t bus = dma_map_single(dev, buffer, 8, DMA_TO_DEVICE);

	if (dma_mapping_error(dev, bus))
		return -EIO;
	dma_unmap_single(dev, bus, 8, DMA_TO_DEVICE);
	return 0;
}

static int brittle_firmware(struct device *dev)
{
	const struct firmware *firmware;
	int err = request_firmware(&firmware, "brittle.bin", dev);

	release_firmware(firmware);
	return err;
}

/* The note itself cannot fail, so that a step is one round. */
#define STEP(size, call) do {							\
	if (!err && (size) <= only) {						\
		void *note = kmalloc(size, GFP_KERNEL | __GFP_NOFAIL);		\
										\
		err = (call);							\
		if (!err || mended)						\
			kfree(note);						\
	}									\
} while (0)

static int brittle_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	void *shared = kmalloc(500, GFP_KERNEL | __GFP_NOFAIL);
	struct device *dev = &pdev->dev;
	int err = 0;

	if (always)
		pci_set_drvdata(pdev, kmalloc(77, GFP_KERNEL | __GFP_NOFAIL));
	STEP(101, TRY(kzalloc(64, GFP_KERNEL), kfree(it)));
	STEP(102, TRY(kvmalloc(SZ_64K, GFP_KERNEL), kvfree(it)));
	STEP(103, TRY(vmalloc(PAGE_SIZE), vfree(it)));
	STEP(104, TRY(alloc_page(GFP_KERNEL), __free_page(it)));
	STEP(105, TRY(alloc_percpu(long), free_percpu(it)));
	STEP(106, TRY(alloc_skb(64, GFP_KERNEL), kfree_skb(it)));
	STEP(107, TRY(kasprintf(GFP_KERNEL, "%d", err), kfree(it)));
	STEP(108, brittle_enable(pdev));
	STEP(109, brittle_regions(pdev));
	STEP(110, TRY(pci_iomap(pdev, 0, PAGE_SIZE), pci_iounmap(pdev, it)));
	STEP(111, dma_set_mask(dev, DMA_BIT_MASK(32)));
	STEP(112, brittle_coherent(dev));
	STEP(113, brittle_map(dev, shared));
	STEP(114, brittle_vectors(pdev));
	STEP(115, brittle_irq(pdev));
	/* No clock at all is a clock that always works. */
	STEP(116, clk_prepare(NULL));
	STEP(117, brittle_firmware(dev));
	if (!err || mended)
		kfree(shared);
	return err ?: only > 117 ? brittle_loop() : 0;
}

/* A call that only the user's command reaches. */
static int poke(const char *text, const struct kernel_param *kp)
{
	return TRY(kstrdup(text, GFP_KERNEL), kfree(it));
}
module_param_call(poke, poke, NULL, NULL, 0200);

static struct pci_driver brittle_driver = {
	.name = KBUILD_MODNAME,
	.id_table = edu_ids,
	.probe = brittle_probe,
};
module_pci_driver(brittle_driver);

MODULE_DESCRIPTION("Leaks on its error paths");
MODULE_LICENSE("GPL");
