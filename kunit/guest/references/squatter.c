// SPDX-License-Identifier: GPL-2.0
/* Moves into each of the lender's places, and leaves all but the one that "stays" names. */
#include <linux/module.h>

#include "lender.h"

static char *stays = "";
module_param(stays, charp, 0);

static struct tenancy squatter_tenancy = { .owner = THIS_MODULE };

static void squatter_timer(struct timer_list *timer)
{
	pr_err("timer\n");
}

static int __init squatter_init(void)
{
	lender.tenancies->next = &squatter_tenancy;
	lender_table[2] = &squatter_tenancy;
	lender_memory = (struct lender_memory){ 1, &squatter_tenancy };
	timer_setup(&lender_timer, squatter_timer, 0);
	mod_timer(&lender_timer, jiffies + 3600 * HZ);
	return xa_insert(&lender_xarray, 1, &squatter_tenancy, GFP_KERNEL);
}
module_init(squatter_init);

static void __exit squatter_exit(void)
{
	if (strcmp(stays, "list"))
		lender.tenancies->next = NULL;
	if (strcmp(stays, "table"))
		lender_table[2] = NULL;
	if (strcmp(stays, "xarray"))
		xa_erase(&lender_xarray, 1);
	if (strcmp(stays, "timer"))
		timer_delete_sync(&lender_timer);
}
module_exit(squatter_exit);

MODULE_DESCRIPTION("Stays in another's list, table or timer, for tests");
MODULE_LICENSE("GPL");
