// SPDX-License-Identifier: GPL-2.0
/* A driver that does not let go. */
#include <linux/module.h>
#include <linux/timer.h>

static bool pin, arm, refuse;
module_param(pin, bool, 0);
MODULE_PARM_DESC(pin, "Take a reference to this module, and never put it");
module_param(arm, bool, 0);
MODULE_PARM_DESC(arm, "Leave a timer armed");
module_param(refuse, bool, 0);
MODULE_PARM_DESC(refuse, "Fail the load");

static void clingy_tick(struct timer_list *timer)
{
}

static DEFINE_TIMER(clingy_timer, clingy_tick);

static int __init clingy_init(void)
{
	if (pin)
		__module_get(THIS_MODULE);
	if (arm)
		mod_timer(&clingy_timer, jiffies + 3600 * HZ);
	return refuse ? -ENODEV : 0;
}
module_init(clingy_init);

static void __exit clingy_exit(void)
{
}
module_exit(clingy_exit);

MODULE_DESCRIPTION("Does not let go");
MODULE_LICENSE("GPL");
