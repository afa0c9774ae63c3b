// SPDX-License-Identifier: GPL-2.0
/* Reading the parameter "cost" gives that of a kmalloc() and its kfree(). For icount. */
#include <linux/module.h>
#include <linux/slab.h>

#include "bench.h"

#define PAIRS 20000

static noinline void pairs(void)
{
	int i;

	for (i = 0; i < PAIRS; i++) {
		void *mem = kmalloc(64, GFP_KERNEL);

		barrier_data(mem);
		kfree(mem);
	}
}

static int get_cost(char *buf, const struct kernel_param *kp)
{
	u64 cost = U64_MAX;

	measure(cost, pairs());
	return sysfs_emit(buf, "%llu\n", cost / PAIRS);
}
module_param_call(cost, NULL, get_cost, NULL, 0400);

MODULE_DESCRIPTION("The cost of an allocation and its free");
MODULE_LICENSE("GPL");
