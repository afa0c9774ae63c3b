/* SPDX-License-Identifier: GPL-2.0 */
/* What lender.ko offers to the drivers beside it. */
#ifndef _SDEPOT_TEST_LENDER_H
#define _SDEPOT_TEST_LENDER_H

#include <linux/idr.h>
#include <linux/notifier.h>
#include <linux/platform_device.h>

#include "../modules/kernels.h"

enum lent_device { FOR_GET, FOR_FIND, FOR_GETTER, FOR_POWER, FOR_PASSING, FOR_KEEPING, FOR_PROBE, NR_LENT };

struct tenancy {
	struct module *owner;
	struct tenancy *next;
};

struct lender {
	struct device *devices[NR_LENT];	/* platform devices: lent.N, and then debtor */
	struct module *module;
	struct file *file;
	int file_fd, buffer_fd;			/* in the process that wrote to "open" */
	struct ida ids;
	struct raw_notifier_head chain;
	struct list_head list;
	struct tenancy *tenancies;		/* the first is the lender's own */
	struct workqueue_struct *stuck;		/* it never gets to any work */
};

extern struct lender lender;
extern const struct tenancy *lender_table[4];
extern struct xarray lender_xarray;
extern struct timer_list lender_timer;
/* It keeps the latest tenant for good, as many a cache does. */
extern struct lender_memory {
	unsigned long visits;
	const struct tenancy *latest;
} lender_memory;

struct device *lender_get_device(void);
/* Each takes over a reference. */
void lender_put_later(struct device *dev);
void lender_keep(struct device *dev);

#endif /* _SDEPOT_TEST_LENDER_H */
