// SPDX-License-Identifier: GPL-2.0
/* Reading the parameter "cost" gives that of a label and a marker. For icount. */
#include <linux/module.h>
#include <sdepot/trace.h>

#include "bench.h"

#define ROUNDS 20000

static void annotate(void)
{
	int i;

	for (i = 0; i < ROUNDS; i++) {
		sdepot_label_scope("label");
		sdepot_instant("marker", true);
	}
}

static int get_cost(char *buf, const struct kernel_param *kp)
{
	u64 cost = U64_MAX;

	measure(cost, annotate());
	return sysfs_emit(buf, "%llu\n", cost / ROUNDS);
}
module_param_call(cost, NULL, get_cost, NULL, 0400);

MODULE_DESCRIPTION("The cost of a label and a marker");
MODULE_LICENSE("GPL");
