// SPDX-License-Identifier: GPL-2.0
/* A plug-in for set-core.c. */
#include <linux/module.h>
#include <linux/slab.h>

#include "set-core.h"

static bool leak;
module_param(leak, bool, 0);

static void *state;

static int __init set_plug_init(void)
{
	int err = set_core_join();

	state = err ? NULL : kzalloc(40, GFP_KERNEL);
	return state ? 0 : -ENOMEM;
}
module_init(set_plug_init);

static void __exit set_plug_exit(void)
{
	if (!leak)
		kfree(state);
}
module_exit(set_plug_exit);

MODULE_SOFTDEP("pre: clingy");
MODULE_DESCRIPTION("A plug-in of a set");
MODULE_LICENSE("GPL");
