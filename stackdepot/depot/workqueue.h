/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEPOT_WORKQUEUE_H
#define _SDEPOT_DEPOT_WORKQUEUE_H

#include <linux/workqueue.h>

extern struct workqueue_struct *sdepot_refill_wq;

int sdepot_workqueue_init(void);
void sdepot_workqueue_exit(void);

#endif /* _SDEPOT_DEPOT_WORKQUEUE_H */
