// SPDX-License-Identifier: GPL-2.0
/* Flush the kernel caches that would make freed memory look leaked, or leaked memory look held. */
#include <linux/cpu.h>
#include <linux/etherdevice.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>

#include "../compat.h"
#include "flush.h"

#define NAPI_CACHE_SLOTS	256	/* twice as many as any kernel has had */
#define FOLIO_BATCH_SLOTS	64	/* likewise */
#define FLUSHED_SIZE		SZ_4K	/* its cache is small, and so quick to shrink */

static void on_each_online_cpu(long (*fn)(void *data), void *data)
{
	int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, fn, data);
	cpus_read_unlock();
}

static void drop_dentries(struct super_block *sb, void *unused)
{
	shrink_dcache_sb(sb);
}

/* Once udev has looked up a sysfs or procfs file, a cached dentry keeps the file's node alive. */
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

/* A packet that was read on one CPU is freed by the next poll on the CPU that received it. */
static void free_read_packets(void)
{
	struct net_device *dev = alloc_etherdev(sizeof(struct napi_struct));

	if (!dev)
		return;
	netif_napi_add(dev, netdev_priv(dev), poll_nothing);
	napi_enable(netdev_priv(dev));
	on_each_online_cpu(poll_here, netdev_priv(dev));
	napi_disable(netdev_priv(dev));
	free_netdev(dev);
}

/* The kernel puts these frees off without limit, and they would pass for leaks. */
void flush_deferred_frees(void)
{
	drop_removed_files();
	if (IS_ENABLED(CONFIG_NET))
		free_read_packets();
}

static void cycle_packets(void)
{
	struct sk_buff_head packets;
	struct sk_buff *skb;

	__skb_queue_head_init(&packets);
	while (skb_queue_len(&packets) < NAPI_CACHE_SLOTS &&
	       (skb = alloc_skb(0, GFP_KERNEL | __GFP_NOWARN)))
		__skb_queue_tail(&packets, skb);
	local_bh_disable();
	while ((skb = __skb_dequeue(&packets)))
		napi_consume_skb(skb, 1);
	local_bh_enable();
}

static void cycle_folios(void)
{
	struct file *file = shmem_file_setup(KBUILD_MODNAME, FOLIO_BATCH_SLOTS * PAGE_SIZE,
					     EMPTY_VMA_FLAGS);
	pgoff_t i;

	if (IS_ERR(file))
		return;
	for (i = 0; i < FOLIO_BATCH_SLOTS; i++) {
		struct page *page = shmem_read_mapping_page(file->f_mapping, i);

		if (!IS_ERR(page))
			put_page(page);
	}
	fput(file);
}

static long cycle_here(void *unused)
{
	int nice = task_nice(current);

	/* A change of priority makes the scheduler remember this worker in place of another task. */
	set_user_nice(current, nice + 1);
	set_user_nice(current, nice);
	kfree(kmalloc(FLUSHED_SIZE, GFP_KERNEL));
	if (IS_ENABLED(CONFIG_NET))
		cycle_packets();
	if (IS_ENABLED(CONFIG_SHMEM))
		cycle_folios();
	return 0;
}

/*
 * Each CPU's array of spare skb heads, and its batch of folios for the LRU, keep the pointers
 * that they have given out until others take the slots. SLUB remembers the cache that it last
 * flushed there, and the scheduler the task that it last changed. A scan would take those for
 * holders.
 */
void flush_stale_pointers(void)
{
	on_each_online_cpu(cycle_here, NULL);
	kmem_cache_shrink(kmalloc_caches[KMALLOC_NORMAL][ilog2(FLUSHED_SIZE)]);
}
