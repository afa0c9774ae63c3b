// SPDX-License-Identifier: GPL-2.0
/*
 * Takes one reference of each kind when "borrow" is written to, each in a function named after it.
 * Its exit gives them back only with mended=1.
 */
#include <linux/clk.h>
#include <linux/dma-buf.h>
#include <linux/file.h>
#include <linux/firmware.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/netdevice.h>
#include <linux/of.h>
#include <linux/pm_runtime.h>
#include <linux/regulator/consumer.h>
#include <linux/sched/task.h>

#include "lender.h"

static bool mended;
module_param(mended, bool, 0);

static struct {
	bool any;
	struct device *got, *found, *from_getter;
	struct net_device *netdev;
	struct file *file;
	struct dma_buf *buffer;
	struct path path;
	struct vfsmount *mount;
	struct inode *inode;
	struct pid *pid;
	struct task_struct *task;
	struct clk *clock, *running;
	struct regulator *regulator;
	const struct firmware *firmware;
	struct device_node *node;
	struct kref *counted;
	int id;
} held;

/* The barrier keeps the function on the stack. */
#define TAKER(name, ...)			\
static noinline void debtor_##name(void)	\
{						\
	__VA_ARGS__;				\
	barrier();				\
}

TAKER(device, held.got = get_device(lender.devices[FOR_GET]))
TAKER(found_device, held.found = bus_find_device_by_name(&platform_bus_type, NULL, "lent.1"))
TAKER(getter, held.from_getter = lender_get_device())
TAKER(module, WARN_ON(!try_module_get(lender.module)))
TAKER(netdev, held.netdev = dev_get_by_name(&init_net, "lo"))
TAKER(file, held.file = fget(lender.file_fd))
TAKER(path, WARN_ON(kern_path("/lib/firmware", 0, &held.path)))
TAKER(mount, held.mount = mntget(lender.file->f_path.mnt))
TAKER(inode, held.inode = igrab(file_inode(lender.file)))
TAKER(pid, held.pid = find_get_pid(2))
TAKER(task, rcu_read_lock(); held.task = get_pid_task(find_vpid(1), PIDTYPE_PID); rcu_read_unlock())
TAKER(ida, held.id = ida_alloc(&lender.ids, GFP_KERNEL))
TAKER(runtime_pm, pm_runtime_get_sync(lender.devices[FOR_POWER]))
TAKER(clock, held.clock = clk_get(NULL, "lent"))
TAKER(clock_prepare, WARN_ON(clk_prepare(held.running)))
TAKER(clock_enable, WARN_ON(clk_enable(held.running)))
TAKER(regulator, held.regulator = regulator_get(lender.devices[FOR_PROBE], "lent"))
TAKER(regulator_enable, WARN_ON(regulator_enable(held.regulator)))
TAKER(of_node, held.node = of_find_node_by_path("/"))
TAKER(kref, held.counted = kzalloc(sizeof(*held.counted), GFP_KERNEL | __GFP_NOFAIL); kref_init(held.counted))
TAKER(dma_buf, held.buffer = dma_buf_get(lender.buffer_fd))
TAKER(firmware, WARN_ON(request_firmware(&held.firmware, "lent", lender.devices[FOR_PROBE])))

/* None of these is ever a leak. */
TAKER(passes_on, lender_put_later(get_device(lender.devices[FOR_PASSING])))
TAKER(gives_away, lender_keep(get_device(lender.devices[FOR_KEEPING])))
TAKER(looks_at_netdev, dev_put(dev_get_by_name(&init_net, "lo")))
TAKER(looks_at_device, put_device(get_device(lender.devices[FOR_GET])))

static int borrow_all(const char *unused, const struct kernel_param *kp)
{
	held.any = true;
	debtor_device();
	debtor_looks_at_device();
	debtor_found_device();
	debtor_getter();
	debtor_module();
	debtor_looks_at_netdev();
	debtor_netdev();
	debtor_looks_at_netdev();
	debtor_file();
	debtor_path();
	debtor_inode();
	debtor_pid();
	debtor_task();
	debtor_ida();
	debtor_runtime_pm();
	debtor_of_node();
	debtor_kref();
	kref_get(held.counted);
	debtor_clock();
	held.running = clk_get(NULL, "lent");
	debtor_clock_prepare();
	debtor_clock_enable();
	debtor_regulator();
	debtor_regulator_enable();
	if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER))
		debtor_dma_buf();
	if (IS_ENABLED(CONFIG_FW_LOADER))
		debtor_firmware();
	debtor_mount();
	debtor_passes_on();
	debtor_gives_away();
	return 0;
}
module_param_call(borrow, borrow_all, NULL, NULL, 0200);

static void free_counted(struct kref *counted)
{
	kfree(counted);
}

static void give_back(void)
{
	put_device(held.got);
	put_device(held.found);
	put_device(held.from_getter);
	module_put(lender.module);
	dev_put(held.netdev);
	fput(held.file);
	path_put(&held.path);
	mntput(held.mount);
	iput(held.inode);
	put_task_struct(held.task);
	put_pid(held.pid);
	ida_free(&lender.ids, held.id);
	pm_runtime_put_noidle(lender.devices[FOR_POWER]);
	kref_put(held.counted, free_counted);
	of_node_put(held.node);
	clk_put(held.clock);
	clk_disable_unprepare(held.running);
	regulator_disable(held.regulator);
	regulator_put(held.regulator);
	if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER))
		dma_buf_put(held.buffer);
	release_firmware(held.firmware);
}

/* These two gets are inline. */
static int hold_netdev(const char *unused, const struct kernel_param *kp)
{
	dev_hold(init_net.loopback_dev);
	if (mended)
		dev_put(init_net.loopback_dev);
	return 0;
}
module_param_call(hold_netdev, hold_netdev, NULL, NULL, 0200);

static int hold_task(const char *unused, const struct kernel_param *kp)
{
	get_task_struct(current);
	if (mended)
		put_task_struct(current);
	return 0;
}
module_param_call(hold_task, hold_task, NULL, NULL, 0200);

TAKER(pin, __module_get(THIS_MODULE))

static int unpin(const char *unused, const struct kernel_param *kp)
{
	module_put(THIS_MODULE);
	return 0;
}
module_param_call(unpin, unpin, NULL, NULL, 0200);

static ssize_t pin_while_open(struct file *file, const char __user *text, size_t size, loff_t *at)
{
	debtor_pin();
	return size;
}

static const struct file_operations debtor_fops = { .owner = THIS_MODULE, .write = pin_while_open };
static struct miscdevice debtor_misc = { .minor = MISC_DYNAMIC_MINOR, .name = "debtor", .fops = &debtor_fops };

static bool probes;
module_param(probes, bool, 0);

static int debtor_probe(struct platform_device *device)
{
	return probes && get_device(&device->dev) ? 0 : -ENODEV;
}

static struct platform_driver driver = { .probe = debtor_probe, .driver.name = "debtor" };

static bool holds_loader;
module_param(holds_loader, bool, 0);

static bool pins_early;
module_param(pins_early, bool, 0);

static int __init debtor_init(void)
{
	if (holds_loader)
		hold_task(NULL, NULL);
	if (pins_early)
		debtor_pin();
	return misc_register(&debtor_misc) ?: platform_driver_register(&driver);
}
module_init(debtor_init);

static void __exit debtor_exit(void)
{
	platform_driver_unregister(&driver);
	misc_deregister(&debtor_misc);
	if (probes && mended)
		put_device(lender.devices[FOR_PROBE]);
	if (!held.any)
		return;
	if (mended)
		give_back();
	kref_put(held.counted, free_counted);
	clk_put(held.running);
}
module_exit(debtor_exit);

#if BEFORE(6, 13)
MODULE_IMPORT_NS(DMA_BUF);
#else
MODULE_IMPORT_NS("DMA_BUF");
#endif
MODULE_DESCRIPTION("Forgets references, for tests");
MODULE_LICENSE("GPL");
