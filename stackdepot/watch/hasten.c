// SPDX-License-Identifier: GPL-2.0
/* The frees that the kernel puts off without limit, and so would pass for leaks. */
#include <linux/cpu.h>
#include <linux/etherdevice.h>
#include <linux/fs.h>

#include "watch.h"

static void drop_dentries(struct super_block *sb, void *unused)
{
	shrink_dcache_sb(sb);
}

/* Once udev has looked at a file in one of these, the dentry cache keeps its node alive. */
static void drop_removed_files(void)
{
	static const char * const names[] = { "sysfs", "proc" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		/* They cannot be modules, so there is no reference to put. */
		struct file_system_type *type = get_fs_type(names[i]);

		if (type)
			iterate_supers_type(type, drop_dentries, NULL);
	}
}

static int poll_nothing(struct napi_struct *napi, int budget)
{
	napi_complete(napi);
	return 0;
}

static long poll_here(void *napi)
{
	local_bh_disable();
	napi_schedule(napi);
	local_bh_enable();
	napi_synchronize(napi);
	return 0;
}

/*
 * A packet that was read on one CPU waits to be freed by the next poll on the CPU that
 * received it.
 */
static void free_read_packets(void)
{
	struct net_device *dev = alloc_etherdev(sizeof(struct napi_struct));
	int cpu;

	if (!dev)
		return;
	netif_napi_add(dev, netdev_priv(dev), poll_nothing);
	napi_enable(netdev_priv(dev));
	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, poll_here, netdev_priv(dev));
	cpus_read_unlock();
	napi_disable(netdev_priv(dev));
	free_netdev(dev);
}

void hasten_frees(void)
{
	drop_removed_files();
	if (IS_ENABLED(CONFIG_NET))
		free_read_packets();
}
