// SPDX-License-Identifier: GPL-2.0
/* Registers one of everything, in its static data and in an allocation. Only mended=1 takes them back. */
#include <linux/hrtimer.h>
#include <linux/module.h>

#include "lender.h"

#define HOUR (3600 * HZ)

static bool mended;
module_param(mended, bool, 0);

struct belongings {
	struct timer_list timer;
	struct hrtimer hrtimer;
	struct work_struct work;
	struct delayed_work delayed;
	struct notifier_block notifier;
	struct list_head node;
};

static struct belongings lodger_static, *allocated;

static void lodger_timer(struct timer_list *timer)
{
	pr_err("timer\n");
}

static enum hrtimer_restart lodger_hrtimer(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

static void lodger_work(struct work_struct *work)
{
	pr_err("work\n");
}

static void lodger_delayed(struct work_struct *work)
{
	pr_err("delayed work\n");
}

static int lodger_notified(struct notifier_block *block, unsigned long event, void *data)
{
	return NOTIFY_OK;
}

static void move_in(struct belongings *all, u32 timer_flags)
{
	timer_setup(&all->timer, lodger_timer, timer_flags);
	mod_timer(&all->timer, jiffies + HOUR);
#if BEFORE(6, 15)
	hrtimer_init(&all->hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	all->hrtimer.function = lodger_hrtimer;
#else
	hrtimer_setup(&all->hrtimer, lodger_hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#endif
	hrtimer_start(&all->hrtimer, ktime_set(3600, 0), HRTIMER_MODE_REL);
	INIT_WORK(&all->work, lodger_work);
	queue_work(lender.stuck, &all->work);
	INIT_DELAYED_WORK(&all->delayed, lodger_delayed);
	schedule_delayed_work(&all->delayed, HOUR);
	all->notifier.notifier_call = lodger_notified;
	raw_notifier_chain_register(&lender.chain, &all->notifier);
	list_add(&all->node, &lender.list);
}

static void move_out(struct belongings *all)
{
	timer_delete_sync(&all->timer);
	hrtimer_cancel(&all->hrtimer);
	cancel_work_sync(&all->work);
	cancel_delayed_work_sync(&all->delayed);
	raw_notifier_chain_unregister(&lender.chain, &all->notifier);
	list_del(&all->node);
}

/* What only looks registered, and is never taken back. */
static struct {
	struct list_head list;
	struct like_timer {
		struct list_head node;
		unsigned long number;
		void (*function)(struct timer_list *timer);
		u32 flags;
		struct lockdep_map room[2];
	} like_timer;
	struct like_work {
		unsigned long flags;
		struct list_head node;
		work_func_t function;
	} like_work;
	struct belongings copy;
	struct raw_notifier_head chain;
	struct notifier_block on_own_chain, on_freed_chain;
} decoys;

static void set_decoys(void)
{
	struct raw_notifier_head *chain = kzalloc(sizeof(*chain), GFP_KERNEL | __GFP_NOFAIL);

	decoys.like_timer.function = lodger_timer;
	decoys.like_work = (struct like_work){ .flags = ~0UL, .function = lodger_work };
	INIT_LIST_HEAD(&decoys.list);
	list_add(&decoys.like_timer.node, &decoys.list);
	list_add(&decoys.like_work.node, &decoys.list);
	decoys.copy = lodger_static;
	decoys.on_own_chain.notifier_call = lodger_notified;
	raw_notifier_chain_register(&decoys.chain, &decoys.on_own_chain);
	decoys.on_freed_chain.notifier_call = lodger_notified;
	raw_notifier_chain_register(chain, &decoys.on_freed_chain);
	kfree(chain);
}

static int __init lodger_init(void)
{
	allocated = kzalloc(sizeof(*allocated), GFP_KERNEL);
	if (!allocated)
		return -ENOMEM;
	move_in(&lodger_static, 0);
	move_in(allocated, TIMER_DEFERRABLE);
	set_decoys();
	return 0;
}
module_init(lodger_init);

static void __exit lodger_exit(void)
{
	if (!mended)
		return;
	move_out(&lodger_static);
	move_out(allocated);
	kfree(allocated);
}
module_exit(lodger_exit);

MODULE_DESCRIPTION("Leaves things registered, for tests");
MODULE_LICENSE("GPL");
