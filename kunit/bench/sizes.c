// SPDX-License-Identifier: GPL-2.0
/*
 * What each operation costs in a ledger that holds "nr" entries, each with a stack of its own.
 * bench-sizes.sh lists that ledger and unloads a module beside it. For icount.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <sdepot/tracker.h>

#include "../../stackdepot/modules.h"
#include "../helpers/stacks.h"
#include "bench.h"

#define CALLS 2000

static unsigned int nr;
module_param(nr, uint, 0);
static unsigned long long unload;
module_param(unload, ullong, 0400);

static struct sdepot_ledger *ledger;
static struct sdepot *depot;
static struct test_stack sample[CALLS];

static int get_now(char *buf, const struct kernel_param *kp)
{
	return sysfs_emit(buf, "%llu\n", ktime_get_ns());
}
module_param_call(now, NULL, get_now, NULL, 0400);

/* As nth_stack(), but in the kernel's text, so that listing it looks up real names. */
static struct test_stack named_stack(u32 n)
{
	struct test_stack stack = nth_stack(n);
	unsigned int i;

	for (i = 0; i < stack.nr; i++)
		stack.frames[i] = (unsigned long)kfree + hash_long(stack.frames[i], 20);
	return stack;
}

static void get_and_put(void)
{
	const struct test_stack *stack;

	for (stack = sample; stack < sample + CALLS; stack++)
		sdepot_put(depot, sdepot_get(depot, stack->frames, stack->nr, GFP_KERNEL));
}

static void record_and_release(void)
{
	unsigned long key;

	for (key = nr + 1; key <= nr + CALLS; key++) {
		sdepot_record(ledger, (void *)(key * 64), 64, GFP_KERNEL);
		sdepot_release(ledger, (void *)(key * 64));
	}
}

/* Not in the init function, whose frame only the kernel can unwind. */
static int get_cost(char *buf, const struct kernel_param *kp)
{
	void (*calls)(void) = kp->arg;
	u64 cost = U64_MAX;
	int round;

	for (round = 0; round < 5; round++)
		measure(cost, calls());
	return sysfs_emit(buf, "%llu\n", cost / CALLS);
}
module_param_call(get_put, NULL, get_cost, get_and_put, 0400);
module_param_call(record_release, NULL, get_cost, record_and_release, 0400);

/* Give the depot a stack in each module that loads, and start the clock when one goes. */
static int before_sdepot(struct notifier_block *nb, unsigned long event, void *mod)
{
	unsigned long frame = module_region(mod, 0).start + 1;

	if (event == MODULE_STATE_LIVE)
		sdepot_save(depot, &frame, 1, GFP_KERNEL);
	unload = ktime_get_ns();
	return NOTIFY_OK;
}

static int after_sdepot(struct notifier_block *nb, unsigned long event, void *mod)
{
	unload = ktime_get_ns() - unload;
	return NOTIFY_OK;
}

static struct notifier_block before = { .notifier_call = before_sdepot, .priority = INT_MIN + 1 };
static struct notifier_block after = { .notifier_call = after_sdepot, .priority = INT_MIN };

static int __init bench_init(void)
{
	u32 n;

	ledger = sdepot_ledger_create("sizes", NULL);
	if (IS_ERR(ledger))
		return PTR_ERR(ledger);
	depot = sdepot_ledger_depot(ledger);
	for (n = 0; n < nr; n++, cond_resched()) {
		struct test_stack stack = named_stack(n);

		sdepot_put(depot, get_stack(depot, stack, GFP_KERNEL));
		sdepot_ledger_add(ledger, (n + 1) * 64UL, 64, stack.frames, stack.nr);
		sample[(u64)n * CALLS / nr] = stack;
	}
	register_module_notifier(&before);
	register_module_notifier(&after);
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	unsigned long key;

	unregister_module_notifier(&before);
	unregister_module_notifier(&after);
	for (key = 1; key <= nr; key++)
		sdepot_ledger_remove(ledger, key * 64);
	sdepot_ledger_destroy(ledger);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("The cost of sdepot's operations at a given size");
MODULE_LICENSE("GPL");
