// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the parameter "cost" gives that of a kmalloc() and its kfree(), and reading
 * "alloc_cost" that of the kmalloc() alone, and of the clock. For icount.
 */
#include <linux/module.h>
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

MODULE_DESCRIPTION("The cost of an allocation and its free");
MODULE_LICENSE("GPL");
