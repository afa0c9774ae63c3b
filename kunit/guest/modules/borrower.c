// SPDX-License-Identifier: GPL-2.0
/*
 * Uses services that keep something of their own afterwards, and gives back all that it can.
 * With leak=1 it keeps a file, a mount and subscriptions, which come by the same ways.
 */
#include <crypto/rng.h>
#include <linux/cred.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/memregion.h>
#include <linux/mmu_notifier.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/platform_device.h>
#include <linux/pm_qos.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <net/ip6_fib.h>
#include <net/ip_fib.h>

#include "kernels.h"

static bool leak;
module_param(leak, bool, 0);
static int sleeper;
module_param(sleeper, int, 0);

/* borrowing.sh has a stopped process that listens for news of this folder. */
static noinline void write_a_file(void)
{
	struct file *file = filp_open("/mnt/file", O_RDWR | O_CREAT, 0600);
	loff_t at = 0;

	WARN_ON(kernel_write(file, "words", 5, &at) != 5);
	WARN_ON(vfs_fsync(file, 0));
	if (!leak)
		filp_close(file, NULL);
}

static noinline void mount_for_a_while(void)
{
	struct vfsmount *mount = kern_mount(get_fs_type("tmpfs"));

	if (!leak)
		kern_unmount(mount);
}

static noinline void subscribe(struct mm_struct *mm, bool keep)
{
	static const struct mmu_notifier_ops ops;
	static struct mmu_notifier notifiers[2] = { { .ops = &ops }, { .ops = &ops } };

	WARN_ON(mmu_notifier_register(&notifiers[keep], mm));
	if (!keep)
		mmu_notifier_unregister(&notifiers[keep], mm);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	return true;
}

static noinline void subscribe_to_ranges(struct mm_struct *mm)
{
	static const struct mmu_interval_notifier_ops ops = { .invalidate = invalidate };
	static struct mmu_interval_notifier ranges[4];
	int i;

	mmap_write_lock(mm);
	for (i = 0; i < 2; i++)
		WARN_ON(mmu_interval_notifier_insert_locked(&ranges[i], mm, 0, PAGE_SIZE, &ops));
	mmap_write_unlock(mm);
	for (; i < 4; i++)
		WARN_ON(mmu_interval_notifier_insert(&ranges[i], mm, 0, PAGE_SIZE, &ops));
	for (i = 0; i < 4; i += 1 + leak)
		mmu_interval_notifier_remove(&ranges[i]);
}

static noinline void fail_to_subscribe(struct mm_struct *mm)
{
	static const struct mmu_interval_notifier_ops ops = { .invalidate = invalidate };
	static struct mmu_interval_notifier range;

	WARN_ON(!mmu_interval_notifier_insert(&range, mm, 0, 0, &ops));
}

static struct mmu_notifier shared;

static struct mmu_notifier *alloc_shared(struct mm_struct *mm)
{
	return &shared;
}

static DECLARE_COMPLETION(shared_is_free);

static void free_shared(struct mmu_notifier *notifier)
{
	complete(&shared_is_free);
}

static noinline void share_a_subscription(struct mm_struct *mm)
{
	static const struct mmu_notifier_ops ops = {
		.alloc_notifier = alloc_shared,
		.free_notifier = free_shared,
	};

	WARN_ON(mmu_notifier_get(&ops, mm) != &shared);
	WARN_ON(mmu_notifier_get(&ops, mm) != &shared);
	mmu_notifier_put(&shared);
	if (leak)
		return;
	mmu_notifier_put(&shared);
	wait_for_completion(&shared_is_free);
}

/* It is stopped, so it outlives us and never calls a subscriber. */
static noinline void visit_a_process(void)
{
	struct task_struct *task = get_pid_task(find_get_pid(sleeper), PIDTYPE_PID);

	WARN_ON(send_sig(SIGRTMIN, task, 1));
	subscribe(task->mm, false);
	subscribe(task->mm, leak);
	fail_to_subscribe(task->mm);
	share_a_subscription(task->mm);
	subscribe_to_ranges(task->mm);
}

static void use_the_network(void)
{
	struct net_device *dev = dev_get_by_name(&init_net, "v0");
	__be32 group = htonl(0xe0000909);

	rtnl_lock();
	WARN_ON(!fib_new_table(&init_net, 77));
	WARN_ON(!fib6_new_table(&init_net, 77));
	/* Its listeners remove its routes, and make them anew. */
	dev_close(dev);
	WARN_ON(dev_open(dev, NULL));
	/* This is audited, and no daemon collects the record. */
	dev_set_promiscuity(dev, 1);
	dev_set_promiscuity(dev, -1);
	ip_mc_inc_group(__in_dev_get_rtnl(dev), group);
	ip_mc_dec_group(__in_dev_get_rtnl(dev), group);
	rtnl_unlock();
	dev_put(dev);
}

/* Its driver makes its rings anew each time, and maps their buffers. */
static void change_a_card(void)
{
	struct net_device *dev = dev_get_by_name(&init_net, "eth0");

	rtnl_lock();
	WARN_ON(dev_set_mtu(dev, 4000));
	WARN_ON(dev_set_mtu(dev, 1500));
	dev->wanted_features ^= NETIF_F_RXCSUM;
	netdev_update_features(dev);
	rtnl_unlock();
	dev_put(dev);
}

/* The interface jumps to its IDA's function. The first id stands for another driver's. */
static noinline void take_numbers(void)
{
	int ids[70], i;

	for (i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = memregion_alloc(GFP_KERNEL);
	while (--i)
		memregion_free(ids[i]);
}

static void be_the_first_user(void)
{
	struct dev_pm_qos_request request = {};
	struct page *page = ZERO_PAGE(0);
	struct socket *sock;

	/* SELinux has not yet been asked about this kind. */
	WARN_ON(sock_create(AF_PACKET, SOCK_RAW, 0, &sock));
	sock_release(sock);
#if BEFORE(7, 1)
	WARN_ON(crypto_get_default_rng());
	crypto_put_default_rng();
#endif
	WARN_ON(dev_pm_qos_add_request(&platform_bus, &request, DEV_PM_QOS_RESUME_LATENCY, 1) < 0);
	dev_pm_qos_remove_request(&request);
	vm_unmap_ram(vm_map_ram(&page, 1, NUMA_NO_NODE), 1);
}

/* Not in the init, since insmod does not outlive us. */
static int renew_credentials(const char *text, const struct kernel_param *kp)
{
	return commit_creds(prepare_creds());
}
module_param_call(renew, renew_credentials, NULL, NULL, 0200);

static int __init borrower_init(void)
{
	write_a_file();
	mount_for_a_while();
	visit_a_process();
	use_the_network();
	change_a_card();
	take_numbers();
	be_the_first_user();
	return 0;
}
module_init(borrower_init);

static void __exit borrower_exit(void)
{
}
module_exit(borrower_exit);

MODULE_DESCRIPTION("Uses services that keep memory, for tests");
MODULE_LICENSE("GPL");
