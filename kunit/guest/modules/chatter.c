// SPDX-License-Identifier: GPL-2.0
/* Lets a script add to a timeline, in its own task: write "COMMAND [N]" to parameter "do". */
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <sdepot/trace.h>

#include "../../helpers/nmi.h"

#define ODD_TEXT "a \"b\";c\\d\033[31m\n\xff\xc3\xa9"

static atomic_t nmis;

static void in_nmi_handler(void)
{
	sdepot_instant("from an NMI", true);
	atomic_inc(&nmis);
}

static void in_irq_work(struct irq_work *work)
{
	sdepot_label_scope("no label in an interrupt");
	sdepot_instant("from a hardirq", true);
}

static void interrupts(u32 nr)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(in_irq_work);

	test_nmi_start(in_nmi_handler);
	for (; nr--; cond_resched()) {
		int before = atomic_read(&nmis);

		test_nmi_send(raw_smp_processor_id());
		while (atomic_read(&nmis) == before)
			cpu_relax();
		irq_work_queue(&work);
		irq_work_sync(&work);
	}
	test_nmi_stop();
}

/* The text is in memory that goes at once, and the task exits with its labels pushed. */
static int mayfly(void *done)
{
	char *text = kstrdup(ODD_TEXT, GFP_KERNEL);
	int i;

	sdepot_task_register(current, text, SDEPOT_ALL_FEATURES);
	for (i = 0; i <= SDEPOT_MAX_LABELS; i++)
		sdepot_label_push(text);
	sdepot_instant(text, true);
	kfree_sensitive(text);
	kthread_complete_and_exit(done, 0);
}

static int run(const char *text, const struct kernel_param *kp)
{
	u32 n;

	if (sscanf(text, "register %u", &n) == 1) {
		return sdepot_task_register(current, "chatter", n);
	} else if (sscanf(text, "features %u", &n) == 1) {
		return sdepot_task_set_features(current, n);
	} else if (sysfs_streq(text, "unregister")) {
		sdepot_task_unregister(current);
	} else if (sscanf(text, "markers %u", &n) == 1) {
		for (; n--; cond_resched())
			sdepot_instant("tick", false);
	} else if (sscanf(text, "allocations %u", &n) == 1) {
		for (; n--; cond_resched()) {
			void *mem = kmalloc(48, GFP_KERNEL);

			barrier_data(mem);
			kfree(mem);
		}
	} else if (sysfs_streq(text, "resize")) {
		/* 60 bytes and 3 pages stay. */
		barrier_data(krealloc(kmalloc(40, GFP_KERNEL), 60, GFP_KERNEL));
		barrier_data(alloc_pages_exact(3 * PAGE_SIZE, GFP_KERNEL));
	} else if (sscanf(text, "interrupts %u", &n) == 1) {
		interrupts(n);
	} else if (sscanf(text, "mayflies %u", &n) == 1) {
		while (n--) {
			DECLARE_COMPLETION_ONSTACK(done);

			kthread_run(mayfly, &done, "mayfly");
			wait_for_completion(&done);
		}
	} else {
		return -EINVAL;
	}
	return 0;
}
module_param_call(do, run, NULL, NULL, 0200);

static void __exit chatter_exit(void)
{
}
module_exit(chatter_exit);

MODULE_DESCRIPTION("Adds to a timeline, for test scripts");
MODULE_LICENSE("GPL");
