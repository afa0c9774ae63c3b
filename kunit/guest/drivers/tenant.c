// SPDX-License-Identifier: GPL-2.0
/*
 * A driver of landlord.ko. Three things that are allocated beneath it rightly outlive it: a table,
 * the elements that refill a mempool, and a part of an IDA. Its one leak is the lease.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "landlord.h"

static bool mended;
module_param(mended, bool, 0);

static bool has_id;

/* This is a tail call, so the allocation's stack has no frame of ours. */
static int tenant_take_id(void)
{
	has_id = true;
	return ida_alloc_range(&landlord_ids, LANDLORD_FIRST_ID, LANDLORD_FIRST_ID, GFP_KERNEL);
}

/* Take fresh elements, and then the reserve. The first to go back become the new reserve. */
static noinline int tenant_use_pool(void)
{
	void *elements[2 * LANDLORD_RESERVE];
	bool drained;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(elements); i++) {
		landlord_is_short = i >= LANDLORD_RESERVE;
		elements[i] = mempool_alloc(&landlord_pool, GFP_KERNEL);
	}
	landlord_is_short = false;
	drained = !landlord_pool.curr_nr;
	for (i = 0; i < ARRAY_SIZE(elements); i++)
		mempool_free(elements[i], &landlord_pool);
	return drained ? 0 : -EIO;
}

static noinline void tenant_sign_lease(void)
{
	landlord_lease = kzalloc(sizeof(*landlord_lease), GFP_KERNEL | __GFP_NOFAIL);
	landlord_lease->terms = kzalloc(90, GFP_KERNEL);
}

static int __init tenant_init(void)
{
	int err = tenant_use_pool() ?: landlord_register(tenant_take_id);

	if (!err)
		tenant_sign_lease();
	return err;
}
module_init(tenant_init);

static void __exit tenant_exit(void)
{
	landlord_unregister();
	if (has_id)
		ida_free(&landlord_ids, LANDLORD_FIRST_ID);
	if (mended) {
		kfree(landlord_lease->terms);
		kfree(landlord_lease);
		landlord_lease = NULL;
	}
}
module_exit(tenant_exit);

MODULE_DESCRIPTION("Leaves an object with its subsystem");
MODULE_LICENSE("GPL");
