// SPDX-License-Identifier: GPL-2.0
/*
 * Protocols that are never unregistered, so that their slab caches stay. The kernel's list of
 * protocols then leads into freed memory: nothing may change or read it afterwards.
 */
#include <linux/module.h>
#include <net/sock.h>

static bool mended;
module_param(mended, bool, 0);

static struct proto own = {
	.name		= "OWN",
	.owner		= THIS_MODULE,
	.obj_size	= sizeof(struct sock),
	.slab_flags	= SLAB_TYPESAFE_BY_RCU,	/* such a cache is never merged */
};

/* The kernel is free to merge this one's cache with another of its size. */
static struct proto merged = {
	.name		= "MERGED",
	.owner		= THIS_MODULE,
	.obj_size	= sizeof(struct sock),
};

/* These are no tail calls, so that each has a frame for the report to name. */
static noinline int protocol_with_own_cache(void)
{
	return proto_register(&own, 1) ? -ENOMEM : 0;
}

static noinline int protocol_with_merged_cache(void)
{
	return proto_register(&merged, 1) ? -ENOMEM : 0;
}

static int __init protocol_init(void)
{
	int err = protocol_with_own_cache();

	if (err)
		return err;
	err = protocol_with_merged_cache();
	if (err)
		proto_unregister(&own);
	return err;
}
module_init(protocol_init);

static void __exit protocol_exit(void)
{
	if (mended) {
		proto_unregister(&merged);
		proto_unregister(&own);
	}
}
module_exit(protocol_exit);

MODULE_DESCRIPTION("Leaks the slab caches of two protocols");
MODULE_LICENSE("GPL");
