// SPDX-License-Identifier: GPL-2.0
/* Lets a script use a ledger called "clerk": write "COMMAND [N]" to parameter "do". */
#include <linux/module.h>
#include <sdepot/ledger.h>

static struct sdepot_ledger *ledger;

/* N is both the key and the size. The barriers rule out tail calls, which leave no frame. */
static noinline void clerk_buys(unsigned long n)
{
	sdepot_record(ledger, (void *)(n << 8), n, GFP_KERNEL);
	barrier();
}

static noinline void clerk_borrows(unsigned long n)
{
	local_irq_disable();
	sdepot_record(ledger, (void *)(n << 8), n, GFP_ATOMIC);
	local_irq_enable();
}

static noinline void clerk_sells(unsigned long n)
{
	sdepot_release(ledger, (void *)(n << 8));
	barrier();
}

static noinline void clerk_returns(unsigned long n)
{
	local_irq_disable();
	sdepot_release(ledger, (void *)(n << 8));
	local_irq_enable();
}

static int run(const char *text, const struct kernel_param *kp)
{
	unsigned long n;

	if (sysfs_streq(text, "open")) {
		ledger = sdepot_ledger_create("clerk",
					      &(struct sdepot_ledger_config){ .reserve = 600 });
		return PTR_ERR_OR_ZERO(ledger);
	} else if (sysfs_streq(text, "close")) {
		sdepot_ledger_destroy(ledger);
		ledger = NULL;
	} else if (sscanf(text, "buy %lu", &n) == 1) {
		clerk_buys(n);
	} else if (sscanf(text, "many %lu", &n) == 1) {
		for (; n; n--)
			clerk_buys(n);
	} else if (sscanf(text, "borrow %lu", &n) == 1) {
		clerk_borrows(n);
	} else if (sscanf(text, "sell %lu", &n) == 1) {
		clerk_sells(n);
	} else if (sscanf(text, "return %lu", &n) == 1) {
		clerk_returns(n);
	} else {
		return -EINVAL;
	}
	return 0;
}
module_param_call(do, run, NULL, NULL, 0200);

/* It may leave its ledger behind, to be read. */
static void __exit clerk_exit(void)
{
}
module_exit(clerk_exit);

MODULE_DESCRIPTION("Drives a ledger for test scripts");
MODULE_LICENSE("GPL");
