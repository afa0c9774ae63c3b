// SPDX-License-Identifier: GPL-2.0
/* A subsystem that keeps memory which was allocated beneath its driver, and frees it at its exit. */
#include <linux/module.h>
#include <linux/slab.h>

#include "landlord.h"

struct ida landlord_ids = IDA_INIT(landlord_ids);
EXPORT_SYMBOL_GPL(landlord_ids);
mempool_t landlord_pool;
EXPORT_SYMBOL_GPL(landlord_pool);
bool landlord_is_short;
EXPORT_SYMBOL_GPL(landlord_is_short);
struct lease *landlord_lease;
EXPORT_SYMBOL_GPL(landlord_lease);

static int (*tenant_take_id)(void);
static void *landlord_table;

int landlord_register(int (*take_id)(void))
{
	if (!landlord_table)
		landlord_table = kzalloc(512, GFP_KERNEL);
	if (!landlord_table)
		return -ENOMEM;
	tenant_take_id = take_id;
	return 0;
}
EXPORT_SYMBOL_GPL(landlord_register);

void landlord_unregister(void)
{
	kernel_param_lock(THIS_MODULE);
	tenant_take_id = NULL;
	kernel_param_unlock(THIS_MODULE);
}
EXPORT_SYMBOL_GPL(landlord_unregister);

/* The tenant takes an id, and we take the next. Ours keeps the IDA's memory in use. */
static int share_ids(const char *unused, const struct kernel_param *kp)
{
	int id = tenant_take_id ? tenant_take_id() : -ENODEV;

	if (id >= 0)
		id = ida_alloc_min(&landlord_ids, id, GFP_KERNEL);
	return min(id, 0);
}
module_param_call(share_ids, share_ids, NULL, NULL, 0200);

static void *make_element(gfp_t gfp, void *unused)
{
	return landlord_is_short ? NULL : kmalloc(200, gfp);
}

static int __init landlord_init(void)
{
	return mempool_init(&landlord_pool, LANDLORD_RESERVE, make_element, mempool_kfree, NULL);
}
module_init(landlord_init);

static void __exit landlord_exit(void)
{
	mempool_exit(&landlord_pool);
	ida_destroy(&landlord_ids);
	kfree(landlord_table);
}
module_exit(landlord_exit);

MODULE_DESCRIPTION("A subsystem with a table, a mempool and an IDA for its driver");
MODULE_LICENSE("GPL");
