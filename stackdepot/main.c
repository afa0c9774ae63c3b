// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "front/capture.h"
#include "front/debugfs.h"
#include "depot/depot.h"
#include "front/names.h"
#include "front/registry.h"
#include "unwind/unwind.h"

struct workqueue_struct *sdepot_refill_wq;

static int __init sdepot_init(void)
{
	int err;

	/* Unbound, since the CPU that drains a reserve may not schedule until it is done. */
	sdepot_refill_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!sdepot_refill_wq)
		return -ENOMEM;
	err = sdepot_unwind_init();
	if (err)
		goto workqueue;
	err = sdepot_capture_init();
	if (err)
		goto unwind;
	err = sdepot_names_init();
	if (err)
		goto capture;
	err = sdepot_shrinker_init();
	if (err)
		goto names;
	sdepot_debugfs_init();
	return 0;

names:
	sdepot_names_exit();
capture:
	sdepot_capture_exit();
unwind:
	sdepot_unwind_exit();
workqueue:
	destroy_workqueue(sdepot_refill_wq);
	return err;
}
module_init(sdepot_init);

static void __exit sdepot_exit(void)
{
	sdepot_shrinker_exit();
	sdepot_names_exit();
	sdepot_registry_exit();
	sdepot_debugfs_exit();
	sdepot_capture_exit();
	sdepot_unwind_exit();
	destroy_workqueue(sdepot_refill_wq);
}
module_exit(sdepot_exit);

MODULE_DESCRIPTION("Stack depot: a 32-bit id for each distinct stack");
MODULE_LICENSE("GPL");
