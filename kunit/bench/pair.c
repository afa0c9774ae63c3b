// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the parameter "cost" gives that of a kmalloc() and its kfree(), and reading
 * "alloc_cost" that of the kmalloc() alone, and of the clock. "call_cost" is that of a call
 * into this module from outside, and "get_cost" that of a get_device() and its put_device().
 * "hold" sets how many allocations it keeps. For icount.
 */
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>

#include "bench.h"

#define ROUNDS	5
#define PAIRS	2000

static noinline void pairs(void)
{
	int i;

	for (i = 0; i < PAIRS; i++) {
		void *mem = kmalloc(64, GFP_KERNEL);

		barrier_data(mem);
		kfree(mem);
	}
}

static noinline u64 allocs(void)
{
	u64 sum = 0;
	int i;

	for (i = 0; i < PAIRS; i++) {
		u64 start = ktime_get_ns();
		void *mem = kmalloc(64, GFP_KERNEL);

		barrier_data(mem);
		sum += ktime_get_ns() - start;
		kfree(mem);
	}
	return sum;
}

static int get_cost(char *buf, const struct kernel_param *kp)
{
	u64 cost = U64_MAX;
	int round;

	for (round = 0; round < ROUNDS; round++)
		measure(cost, pairs());
	return sysfs_emit(buf, "%llu\n", cost / PAIRS);
}
module_param_call(cost, NULL, get_cost, NULL, 0400);

static int get_alloc_cost(char *buf, const struct kernel_param *kp)
{
	u64 cost = U64_MAX;
	int round;

	for (round = 0; round < ROUNDS; round++)
		cost = min(cost, allocs());
	return sysfs_emit(buf, "%llu\n", cost / PAIRS);
}
module_param_call(alloc_cost, NULL, get_alloc_cost, NULL, 0400);

static int visit(int id, void *entry, void *unused)
{
	return 0;
}

static int get_call_cost(char *buf, const struct kernel_param *kp)
{
	u64 cost = U64_MAX;
	DEFINE_IDR(idr);
	int i;

	for (i = 0; i < PAIRS; i++)
		idr_alloc(&idr, &idr, 0, 0, GFP_KERNEL);
	for (i = 0; i < ROUNDS; i++)
		measure(cost, idr_for_each(&idr, visit, NULL));
	idr_destroy(&idr);
	return sysfs_emit(buf, "%llu\n", cost / PAIRS);
}
module_param_call(call_cost, NULL, get_call_cost, NULL, 0400);

static noinline void gets_and_puts(void)
{
	int i;

	for (i = 0; i < PAIRS; i++)
		put_device(get_device(&platform_bus));
}

static int get_get_cost(char *buf, const struct kernel_param *kp)
{
	u64 cost = U64_MAX;
	int round;

	for (round = 0; round < ROUNDS; round++)
		measure(cost, gets_and_puts());
	return sysfs_emit(buf, "%llu\n", cost / PAIRS);
}
module_param_call(get_cost, NULL, get_get_cost, NULL, 0400);

static int hold(const char *text, const struct kernel_param *kp)
{
	static unsigned int nr;
	static void **chain;
	unsigned int wanted;
	int err = kstrtouint(text, 0, &wanted);

	for (; !err && nr != wanted; cond_resched()) {
		void **link = nr < wanted ? kmalloc(32, GFP_KERNEL) : chain;

		if (!link)
			return -ENOMEM;
		if (nr < wanted) {
			*link = chain;
			chain = link;
			nr++;
		} else {
			chain = *link;
			kfree(link);
			nr--;
		}
	}
	return err;
}
module_param_call(hold, hold, NULL, NULL, 0200);

MODULE_DESCRIPTION("The cost of an allocation and its free");
MODULE_LICENSE("GPL");
