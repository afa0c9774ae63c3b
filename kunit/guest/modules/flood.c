// SPDX-License-Identifier: GPL-2.0
/* Makes @total allocations, and holds the last @live of them and a burst until it is unloaded. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

static unsigned int total, live, burst;
module_param(total, uint, 0);
module_param(live, uint, 0);
module_param(burst, uint, 0);

static void **held;

static noinline void flood_burst(void)
{
	unsigned int i;

	/* On PREEMPT_RT, nothing may allocate with interrupts off. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_disable();
	for (i = 0; i < burst; i++)
		held[live + i] = kmalloc(24, GFP_ATOMIC);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_enable();
}

static noinline void flood_steady(unsigned int from, unsigned int to)
{
	for (; from < to; from++) {
		kfree(held[from % live]);
		/* Like many a driver's loop, this gives the CPU to no worker for a long while. */
		held[from % live] = kmalloc(16, GFP_ATOMIC) ?: kmalloc(16, GFP_KERNEL);
		if (!(from % SZ_256K))
			cond_resched();
	}
}

static int __init flood_init(void)
{
	held = kvcalloc(live + burst, sizeof(*held), GFP_KERNEL);
	if (!held)
		return -ENOMEM;
	flood_steady(0, live / 2);
	flood_burst();
	flood_steady(live / 2, total);
	return 0;
}
module_init(flood_init);

static void __exit flood_exit(void)
{
	unsigned int i;

	for (i = 0; i < live + burst; i++, cond_resched())
		kfree(held[i]);
	kvfree(held);
}
module_exit(flood_exit);

MODULE_DESCRIPTION("Allocates a great deal, for tests");
MODULE_LICENSE("GPL");
