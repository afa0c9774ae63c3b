// SPDX-License-Identifier: GPL-2.0
/* The workqueue that refills the reserves of all depots and ledgers. */
#include "workqueue.h"

struct workqueue_struct *sdepot_refill_wq;

int sdepot_workqueue_init(void)
{
	/* Unbound, since the CPU that drains a reserve may not schedule until it is done. */
	sdepot_refill_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return sdepot_refill_wq ? 0 : -ENOMEM;
}

void sdepot_workqueue_exit(void)
{
	destroy_workqueue(sdepot_refill_wq);
}
