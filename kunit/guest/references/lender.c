// SPDX-License-Identifier: GPL-2.0
/* A subsystem with one of everything that a driver can take a reference to. It is never unloaded. */
#include <linux/clk-provider.h>
#include <linux/clkdev.h>
#include <linux/dma-buf.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/regulator/driver.h>
#include <linux/shmem_fs.h>

#include "lender.h"

#ifdef EMPTY_VMA_FLAGS
#define NO_SHMEM_FLAGS EMPTY_VMA_FLAGS
#else
#define NO_SHMEM_FLAGS 0
#endif

static struct tenancy lender_tenancy = { .owner = THIS_MODULE };

struct lender lender = {
	.tenancies = &lender_tenancy,
	.module = THIS_MODULE,
	.ids = IDA_INIT(lender.ids),
	.list = LIST_HEAD_INIT(lender.list),
};
EXPORT_SYMBOL_GPL(lender);

const struct tenancy *lender_table[4] = { &lender_tenancy };
EXPORT_SYMBOL_GPL(lender_table);

DEFINE_XARRAY(lender_xarray);
EXPORT_SYMBOL_GPL(lender_xarray);

struct timer_list lender_timer;
EXPORT_SYMBOL_GPL(lender_timer);

struct lender_memory lender_memory;
EXPORT_SYMBOL_GPL(lender_memory);

struct device *lender_get_device(void)
{
	get_device(lender.devices[FOR_GETTER]);
	return lender.devices[FOR_GETTER];
}
EXPORT_SYMBOL_GPL(lender_get_device);

static struct device *passing;

static void put_passing(struct work_struct *work)
{
	put_device(passing);
}

void lender_put_later(struct device *dev)
{
	static DECLARE_DELAYED_WORK(later, put_passing);

	flush_delayed_work(&later);
	passing = dev;
	schedule_delayed_work(&later, HZ / 10);
}
EXPORT_SYMBOL_GPL(lender_put_later);

void lender_keep(struct device *dev)
{
	static struct device **kept;

	if (kept)
		put_device(*kept);
	kfree(kept);
	kept = kmemdup(&dev, sizeof(dev), GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(lender_keep);

static struct sg_table *map_buffer(struct dma_buf_attachment *attachment, enum dma_data_direction direction)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static void unmap_buffer(struct dma_buf_attachment *attachment, struct sg_table *table,
			 enum dma_data_direction direction)
{
}

static void release_buffer(struct dma_buf *buffer)
{
}

static __maybe_unused int open_buffer(void)
{
	static const struct dma_buf_ops ops = {
		.map_dma_buf = map_buffer, .unmap_dma_buf = unmap_buffer, .release = release_buffer,
	};
	struct dma_buf *buffer = dma_buf_export(&(struct dma_buf_export_info){
		.exp_name = "lent", .ops = &ops, .size = PAGE_SIZE, .priv = &lender });

	return IS_ERR(buffer) ? PTR_ERR(buffer) : dma_buf_fd(buffer, O_CLOEXEC);
}

static int open_files(const char *unused, const struct kernel_param *kp)
{
	lender.file_fd = get_unused_fd_flags(O_CLOEXEC);
	if (lender.file_fd < 0)
		return lender.file_fd;
	fd_install(lender.file_fd, get_file(lender.file));
	if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER))
		lender.buffer_fd = open_buffer();
	return min(lender.buffer_fd, 0);
}
module_param_call(open, open_files, NULL, NULL, 0200);

/* What a driver left here may have been freed, and so is not touched. */
static int forget_all(const char *unused, const struct kernel_param *kp)
{
	RAW_INIT_NOTIFIER_HEAD(&lender.chain);
	INIT_LIST_HEAD(&lender.list);
	lender_tenancy.next = NULL;
	lender_table[2] = NULL;
	xa_erase(&lender_xarray, 1);
	return 0;
}
module_param_call(forget, forget_all, NULL, NULL, 0200);

/* As if the squatter had been loaded where this has always pointed. */
static unsigned long lender_stale __used;

static int point_at_newcomer(struct notifier_block *block, unsigned long event, void *module)
{
	const struct mod_kallsyms *symbols = &((struct module *)module)->core_kallsyms;
	unsigned int i;

	for (i = 0; event == MODULE_STATE_COMING && i < symbols->num_symtab; i++)
		if (!strcmp(symbols->strtab + symbols->symtab[i].st_name, "squatter_tenancy"))
			WRITE_ONCE(lender_stale, symbols->symtab[i].st_value);
	return NOTIFY_OK;
}

static int add_clock(void)
{
#ifdef CONFIG_COMMON_CLK
	struct clk_hw *clock = clk_hw_register_fixed_rate(NULL, "lent", NULL, 0, 1000);

	return PTR_ERR_OR_ZERO(clock) ?: clk_hw_register_clkdev(clock, "lent", NULL);
#else
	return 0;
#endif
}

static int add_regulator(struct device *dev)
{
#ifdef CONFIG_REGULATOR
	static const struct regulator_ops ops;
	static const struct regulator_desc desc = { .name = "lent", .ops = &ops };

	return PTR_ERR_OR_ZERO(regulator_register(dev, &desc, &(struct regulator_config){ .dev = dev }));
#else
	return 0;
#endif
}

static void block_queue(struct work_struct *work)
{
	for (;;)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

static int __init lender_init(void)
{
	static DECLARE_WORK(blocker, block_queue);
	static struct notifier_block newcomers = { .notifier_call = point_at_newcomer };
	struct platform_device *device;
	int i;

	register_module_notifier(&newcomers);
	for (i = 0; i < NR_LENT; i++) {
		device = platform_device_register_simple(i == FOR_PROBE ? "debtor" : "lent", i, NULL, 0);
		if (IS_ERR(device))
			return PTR_ERR(device);
		lender.devices[i] = &device->dev;
	}
	/* So that a tenant's entry needs no new node. */
	if (xa_insert(&lender_xarray, 2, &lender_tenancy, GFP_KERNEL) ||
	    xa_insert(&lender_xarray, 1000, &lender_tenancy, GFP_KERNEL))
		return -ENOMEM;
	lender.file = shmem_file_setup("lent", 0, NO_SHMEM_FLAGS);
	lender.stuck = alloc_ordered_workqueue("lent", 0);
	if (IS_ERR(lender.file) || !lender.stuck)
		return -ENOMEM;
	queue_work(lender.stuck, &blocker);
	device = platform_device_register_simple("supply", 0, NULL, 0);
	return PTR_ERR_OR_ZERO(device) ?: add_clock() ?: add_regulator(&device->dev);
}
module_init(lender_init);

#if BEFORE(6, 13)
MODULE_IMPORT_NS(DMA_BUF);
#else
MODULE_IMPORT_NS("DMA_BUF");
#endif
MODULE_DESCRIPTION("Lends objects to drivers, for tests");
MODULE_LICENSE("GPL");
