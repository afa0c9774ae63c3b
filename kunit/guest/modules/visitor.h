/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two modules from one source: the same code at the same offsets, but with other
 * names and other frame sizes. Each captures from its init text, then from its core.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "puppet.h"

static bool fail, leak;
module_param(fail, bool, 0);
module_param(leak, bool, 0);

static noinline void VISITOR(work)(void)
{
	char frame[FRAME];
	void *mem;
	int i;

	barrier_data(frame);
	puppet_capture();
	/* For whoever watches allocations: once to learn our rules, and again to use them. */
	for (i = 0; i < 3; i++) {
		mem = kmalloc(8, GFP_KERNEL);
		barrier_data(mem);
		kfree(mem);
	}
}

static int __init VISITOR(init)(void)
{
	char frame[FRAME];

	barrier_data(frame);
	puppet_capture();
	VISITOR(work)();
	if (leak)
		barrier_data(kmalloc(5, GFP_KERNEL));
	return fail ? -ENODEV : 0;
}

static void __exit visitor_exit(void)
{
}

#define visitor_init(fn) module_init(fn)
visitor_init(VISITOR(init));
module_exit(visitor_exit);

MODULE_DESCRIPTION("Comes and goes, for tests");
MODULE_LICENSE("GPL");
