// SPDX-License-Identifier: GPL-2.0
/*
 * An example driver with a timeline. Its thread boils for a quarter of each round and
 * rests for the remainder, and it keeps a cup of every other round until it is unloaded.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <sdepot/trace.h>

#define ROUND_MS 40

static unsigned int rounds = 1000;
module_param(rounds, uint, 0400);
MODULE_PARM_DESC(rounds, "How many are left");

struct cup {
	struct list_head node;
	char tea[1000 - sizeof(struct list_head)];
};

static LIST_HEAD(cups);
static struct task_struct *thread;

static noinline void kettle_boil(void)
{
	u64 start = sdepot_interval_begin();

	sdepot_label_scope("boiling");
	mdelay(ROUND_MS / 4);
	sdepot_interval_end(start, "boil", false);
}

static noinline void kettle_pour(bool keep)
{
	sdepot_label_t label = sdepot_label_push("pouring");
	struct cup *cup = kmalloc(sizeof(*cup), GFP_KERNEL);

	sdepot_instant("whistle", true);
	sdepot_label_pop(label);
	if (cup && keep)
		list_add(&cup->node, &cups);
	else
		kfree(cup);
}

static noinline void kettle_rest(ktime_t *until)
{
	*until = ktime_add_ms(*until, ROUND_MS);
	set_current_state(TASK_IDLE);
	schedule_hrtimeout(until, HRTIMER_MODE_ABS);
	/* After a stall, do not hurry to catch up. */
	*until = max(*until, ktime_sub_ms(ktime_get(), ROUND_MS));
}

static int kettle_main(void *unused)
{
	ktime_t until = ktime_get();

	/* The task's exit undoes this. */
	sdepot_task_register(current, "the kettle", SDEPOT_ALL_FEATURES);
	for (; rounds && !kthread_should_stop(); rounds--) {
		kettle_boil();
		kettle_pour(rounds % 2);
		kettle_rest(&until);
	}
	return 0;
}

static int __init kettle_init(void)
{
	thread = kthread_create(kettle_main, NULL, "kettle");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	wake_up_process(get_task_struct(thread));
	return 0;
}
module_init(kettle_init);

static void __exit kettle_exit(void)
{
	struct cup *cup, *next;

	kthread_stop(thread);
	put_task_struct(thread);
	list_for_each_entry_safe(cup, next, &cups, node)
		kfree(cup);
}
module_exit(kettle_exit);

MODULE_DESCRIPTION("Example driver with a timeline");
MODULE_LICENSE("GPL");
