// SPDX-License-Identifier: GPL-2.0
/* Frees all that it takes, by the routes that make other tools report false leaks. */
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/idr.h>
#include <linux/in.h>
#include <linux/irq_work.h>
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/vmalloc.h>
#include <net/netns/generic.h>
#include <trace/events/kmem.h>

#include "kernels.h"

#define NR_PERNET 40	/* more than the shared table has room for */

struct object {
	long payload[5];
	struct rcu_head rcu;
	struct llist_node node;
};

static void free_by_rcu(void)
{
	struct object *object;
	int i;

	for (i = 0; i < 600; i++) {
		object = kmalloc(sizeof(*object), GFP_KERNEL);
		kfree_rcu(object, rcu);
	}
	object = vmalloc(sizeof(*object));
	kvfree_rcu(object, rcu);
}

static void free_in_bulk(void)
{
	void *objects[16];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(objects); i++)
		objects[i] = kmalloc(8 << i, GFP_KERNEL);
	kfree_bulk(ARRAY_SIZE(objects), objects);
	if (!kmem_cache_alloc_bulk(shared_cache, GFP_KERNEL, ARRAY_SIZE(objects), objects))
		return;
	while (i--)
		kmem_cache_free(shared_cache, objects[i]);
}

static void grow_a_merged_cache(void)
{
	struct kmem_cache *cache = KMEM_CACHE(object, 0);
	struct object *object, *next;
	LLIST_HEAD(all);
	int i;

	for (i = 0; i < 3000; i++) {
		object = kmem_cache_alloc(cache, GFP_KERNEL);
		llist_add(&object->node, &all);
	}
	llist_for_each_entry_safe(object, next, all.first, node)
		kmem_cache_free(cache, object);
	kmem_cache_destroy(cache);
}

static void fail_to_allocate(void)
{
	size_t zero = 0, huge = SZ_1G;

	OPTIMIZER_HIDE_VAR(zero);
	OPTIMIZER_HIDE_VAR(huge);
	WARN_ON(kmalloc(zero, GFP_KERNEL) != ZERO_SIZE_PTR);
	WARN_ON(kmalloc(huge, GFP_KERNEL | __GFP_NOWARN));
	WARN_ON(__vmalloc(huge * SZ_1K, GFP_KERNEL | __GFP_NOWARN));
}

static void free_pages_in_parts(void)
{
	struct page *page = alloc_pages(GFP_KERNEL, 2);

	split_page(page, 2);
	__free_page(page + 2);
	__free_page(page);
	__free_page(page + 3);
	__free_page(page + 1);
	free_pages_exact(alloc_pages_exact(11 * PAGE_SIZE, GFP_KERNEL), 11 * PAGE_SIZE);
	put_page(alloc_pages(GFP_KERNEL | __GFP_COMP, 3));
}

static void free_other_kinds(void)
{
	struct device *dev = root_device_register(KBUILD_MODNAME);
	void *mem = vmalloc(SZ_64K);

	barrier_data(devm_kasprintf(dev, GFP_KERNEL, "%d", 1));
	root_device_unregister(dev);
	local_bh_disable();
	vfree(mem);
	local_bh_enable();
	kvfree(kvmalloc(SZ_8M + 1, GFP_KERNEL));
	kfree(krealloc(krealloc(kmalloc(20, GFP_KERNEL), 30, GFP_KERNEL), 9000, GFP_KERNEL));
	free_percpu(alloc_percpu(struct object));
}

static void free_skbs(void)
{
	struct sk_buff *skb;
	int i;

	for (i = 0; i < 100; i++) {
		skb = alloc_skb(200, GFP_KERNEL);
		kfree_skb(skb_clone(skb, GFP_KERNEL));
		local_bh_disable();
		napi_consume_skb(skb, 1);
		napi_consume_skb(napi_build_skb(napi_alloc_frag(1024), 1024), 1);
		local_bh_enable();
		dev_kfree_skb_irq(netdev_alloc_skb(NULL, 300));
	}
}

static struct socket *reader;

static void read_packet(struct work_struct *work)
{
	char byte;

	WARN_ON(kernel_recvmsg(reader, &(struct msghdr){}, &(struct kvec){ &byte, 1 }, 1, 1, 0) !=
		1);
}

/* The packet stays on the sending CPU's list of deferred frees. */
static void leave_a_read_packet(void)
{
	struct sockaddr_in addr = { AF_INET, htons(7), { htonl(INADDR_LOOPBACK) } };
	struct msghdr msg = { .msg_name = &addr, .msg_namelen = sizeof(addr) };
	static DECLARE_WORK(work, read_packet);

	if (sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, 0, &reader))
		return;
	migrate_disable();
	WARN_ON(kernel_bind(reader, (void *)&addr, sizeof(addr)));
	WARN_ON(kernel_sendmsg(reader, &msg, &(struct kvec){ "x", 1 }, 1, 1) != 1);
	schedule_work_on(cpumask_any_but(cpu_online_mask, smp_processor_id()), &work);
	migrate_enable();
	flush_work(&work);
	sock_release(reader);
}

static void fill_shared_pools(void)
{
	static DEFINE_XARRAY(array);
	static DEFINE_IDR(idr);

	idr_preload(GFP_KERNEL);
	idr_alloc(&idr, &idr, 1000, 0, GFP_NOWAIT);
	idr_preload_end();
	idr_destroy(&idr);
	xa_store(&array, ULONG_MAX / 2, &idr, GFP_KERNEL);
	xa_destroy(&array);
}

static void grow_a_shared_table(void)
{
	static struct pernet_operations ops[NR_PERNET] = { [0 ... NR_PERNET - 1].size = 8 };
	static unsigned int ids[NR_PERNET];
	int i;

	for (i = 0; i < NR_PERNET; i++) {
		*(unsigned int **)&ops[i].id = &ids[i];
		WARN_ON(register_pernet_subsys(&ops[i]));
	}
	while (i--)
		unregister_pernet_subsys(&ops[i]);
}

/* The others' numbers keep the bitmap that ours made their IDA need. */
static void grow_a_shared_tree(void)
{
	dev_t numbers[100];
	int i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		WARN_ON(get_anon_bdev(&numbers[i]));
	while (i--)
		free_anon_bdev(numbers[i]);
}

static void on_kfree(void *data, unsigned long site, const void *addr)
{
}

/* The watcher's own probe remains, in an array that the removal has to make. */
static void leave_a_shared_list(void)
{
	WARN_ON(register_trace_kfree(on_kfree, NULL));
	unregister_trace_kfree(on_kfree, NULL);
	tracepoint_synchronize_unregister();
}

static LLIST_HEAD(doomed);

static void free_doomed(void *unused)
{
	struct object *object, *next;

	llist_for_each_entry_safe(object, next, llist_del_all(&doomed), node)
		kfree(object);
}

static struct irq_work reaper;

static void reap(struct irq_work *work)
{
	free_doomed(NULL);
}

static void kick_reaper(void *unused)
{
	irq_work_queue(&reaper);
}

static void pester(struct work_struct *work)
{
	int i;

	for (i = 0; i < 2000; i++, cond_resched())
		smp_call_function(kick_reaper, NULL, true);
}

/* Nearly all of the loop's time goes to the watcher, so that is where the interrupts land. */
static void free_in_interrupts(void)
{
	static DECLARE_WORK(work, pester);

	init_irq_work(&reaper, reap);
	migrate_disable();
	schedule_work_on(cpumask_any_but(cpu_online_mask, smp_processor_id()), &work);
	while (work_busy(&work)) {
		struct object *object = kmalloc(sizeof(*object), GFP_KERNEL);

		llist_add(&object->node, &doomed);
		cond_resched();
	}
	migrate_enable();
	flush_work(&work);
	irq_work_sync(&reaper);
	free_doomed(NULL);
}

static int __init tidy_init(void)
{
	free_in_bulk();
	grow_a_merged_cache();
	fail_to_allocate();
	free_pages_in_parts();
	free_other_kinds();
	free_skbs();
	grow_a_shared_table();
	grow_a_shared_tree();
	leave_a_shared_list();
	free_in_interrupts();
	return 0;
}
module_init(tidy_init);

/* What these leave to RCU is still to be freed when the module has gone. */
static void __exit tidy_exit(void)
{
	free_by_rcu();
	fill_shared_pools();
	leave_a_read_packet();
	root_device_unregister(root_device_register(KBUILD_MODNAME));
}
module_exit(tidy_exit);

MODULE_DESCRIPTION("Frees by every awkward route, for tests");
MODULE_LICENSE("GPL");
