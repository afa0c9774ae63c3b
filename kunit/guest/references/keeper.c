// SPDX-License-Identifier: GPL-2.0
/* Has a ledger of its own, which it destroys with a reference and a slot live, unless mended=1. */
#include <linux/module.h>
#include <sdepot/ledger.h>

static bool mended;
module_param(mended, bool, 0);

static struct sdepot_ledger *ledger;
static sdepot_ref_t first, second;
static char slot;

static noinline sdepot_ref_t keeper_first_holder(void)
{
	return sdepot_ref_get(ledger, GFP_KERNEL);
}

static noinline void keeper_second_holder(void)
{
	second = sdepot_ref_get(ledger, GFP_KERNEL);
}

static noinline void keeper_takes_slot(void)
{
	sdepot_record(ledger, &slot, 4096, GFP_KERNEL);
}

static noinline int keeper_puts_second(const char *unused, const struct kernel_param *kp)
{
	sdepot_ref_put(ledger, second);
	return 0;
}
module_param_call(put, keeper_puts_second, NULL, NULL, 0200);

static int __init keeper_init(void)
{
	ledger = sdepot_ledger_create("keeper", NULL);
	first = keeper_first_holder();
	keeper_second_holder();
	keeper_takes_slot();
	return PTR_ERR_OR_ZERO(ledger);
}
module_init(keeper_init);

static void __exit keeper_exit(void)
{
	if (mended) {
		sdepot_ref_put(ledger, first);
		sdepot_release(ledger, &slot);
	}
	sdepot_ledger_destroy(ledger);
}
module_exit(keeper_exit);

MODULE_DESCRIPTION("Counts holders in a ledger, for tests");
MODULE_LICENSE("GPL");
