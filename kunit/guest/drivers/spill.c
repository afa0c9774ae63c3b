// SPDX-License-Identifier: GPL-2.0
/*
 * Leaks of memory that looks like the kernel's own: its stack runs through a cache or a pool.
 * Each has a function to itself, so that one report tells them apart.
 */
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/shmem_fs.h>
#include <net/route.h>
#include <net/sock.h>

#define COUNT 64

#ifndef EMPTY_VMA_FLAGS
#define EMPTY_VMA_FLAGS 0
#endif

static bool mended;
module_param(mended, bool, 0);

static noinline int spill_shmem_pages(void)
{
	struct file *file = shmem_file_setup("spill", COUNT * PAGE_SIZE, EMPTY_VMA_FLAGS);
	int i, err = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	for (i = 0; i < COUNT && !err; i++) {
		struct page *page = shmem_read_mapping_page(file->f_mapping, i);

		err = PTR_ERR_OR_ZERO(page);
		if (!err && mended)
			put_page(page);
	}
	fput(file);
	return err;
}

static noinline int spill_pinned_pages(void)
{
	unsigned long buffer = vm_mmap(NULL, 0, COUNT * PAGE_SIZE, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, 0);
	struct page *pages[COUNT];
	int pinned;

	if (IS_ERR_VALUE(buffer))
		return buffer;
	pinned = pin_user_pages_fast(buffer, COUNT, FOLL_WRITE, pages);
	if (pinned > 0 && mended)
		unpin_user_pages(pages, pinned);
	vm_munmap(buffer, COUNT * PAGE_SIZE);
	return pinned == COUNT ? 0 : -EFAULT;
}

/* The buffer gets transparent huge pages. A partial unmap puts each on the deferred split queue. */
static noinline int spill_huge_pages(void)
{
	unsigned long buffer = vm_mmap(NULL, 0, SZ_16M, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	struct page *page;
	unsigned long at;

	if (IS_ERR_VALUE(buffer))
		return buffer;
	for (at = 0; at < SZ_16M; at += SZ_512K)
		if (pin_user_pages_fast(buffer + at, 1, FOLL_WRITE, &page) == 1 && mended)
			unpin_user_page(page);
	for (at = 0; at < SZ_16M; at += SZ_1M)
		vm_munmap(buffer + at, SZ_1M);
	return 0;
}

static noinline int spill_fragments(void)
{
	int i;

	for (i = 0; i < COUNT; i++) {
		struct page_frag fragment = {};

		if (!skb_page_frag_refill(PAGE_SIZE / 2, &fragment, GFP_KERNEL))
			return -ENOMEM;
		if (mended)
			put_page(fragment.page);
	}
	return 0;
}

/* The data of these packets is carved from pages that all of a CPU's packets share. */
static noinline int spill_packets(void)
{
	int i;

	for (i = 0; i < 4 * COUNT; i++) {
		struct sk_buff *skb = netdev_alloc_skb(NULL, ETH_DATA_LEN);

		if (!skb)
			return -ENOMEM;
		if (mended)
			consume_skb(skb);
	}
	return 0;
}

/* The kernel caches no broadcast route, so each lookup makes one. The loopback must be up. */
static noinline int spill_routes(void)
{
	int i;

	for (i = 0; i < COUNT; i++) {
		struct flowi4 flow = {
			.saddr = htonl(INADDR_LOOPBACK),
			.daddr = htonl(INADDR_BROADCAST),
		};
		struct rtable *route = ip_route_output_key(&init_net, &flow);

		if (IS_ERR(route))
			return PTR_ERR(route);
		if (mended)
			ip_rt_put(route);
	}
	return 0;
}

static int __init spill_init(void)
{
	return spill_shmem_pages() ?: spill_pinned_pages() ?: spill_huge_pages() ?:
	       spill_fragments() ?: spill_packets() ?: spill_routes();
}
module_init(spill_init);

static void __exit spill_exit(void)
{
}
module_exit(spill_exit);

MODULE_DESCRIPTION("Leaks pages, packets and routes");
MODULE_LICENSE("GPL");
