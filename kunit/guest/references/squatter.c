// SPDX-License-Identifier: GPL-2.0
/* Joins a singly linked list of static structures. Only mended=1 leaves it. */
#include <linux/module.h>

#include "lender.h"

static bool mended;
module_param(mended, bool, 0);

static struct tenancy squatter_tenancy = { .owner = THIS_MODULE };

static int __init squatter_init(void)
{
	lender.tenancies->next = &squatter_tenancy;
	return 0;
}
module_init(squatter_init);

static void __exit squatter_exit(void)
{
	if (mended)
		lender.tenancies->next = NULL;
}
module_exit(squatter_exit);

MODULE_DESCRIPTION("Stays on a singly linked list, for tests");
MODULE_LICENSE("GPL");
