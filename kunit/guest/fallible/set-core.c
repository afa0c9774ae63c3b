// SPDX-License-Identifier: GPL-2.0
/* The core of a driver of two modules. Its file's name has a dash, where its own name has none. */
#include <linux/module.h>
#include <linux/slab.h>

#include "set-core.h"

static bool leak;
module_param(leak, bool, 0);

/* Made for the first plug-in, and kept until the core goes. */
static void *table;

int set_core_join(void)
{
	table = table ?: kzalloc(300, GFP_KERNEL);
	return table ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_GPL(set_core_join);

static void __exit set_core_exit(void)
{
	if (!leak)
		kfree(table);
}
module_exit(set_core_exit);

MODULE_DESCRIPTION("The core of a set");
MODULE_LICENSE("GPL");
