// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "depot/workqueue.h"
#include "front/capture.h"
#include "front/create.h"
#include "front/debugfs.h"
#include "front/names.h"
#include "front/shrinker.h"
#include "unwind/unwind.h"

static int __init sdepot_init(void)
{
	int err;

	err = sdepot_workqueue_init();
	if (err)
		return err;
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
	sdepot_workqueue_exit();
	return err;
}
module_init(sdepot_init);

static void __exit sdepot_exit(void)
{
	sdepot_shrinker_exit();
	sdepot_names_exit();
	sdepot_destroy_all();
	sdepot_debugfs_exit();
	sdepot_capture_exit();
	sdepot_unwind_exit();
	sdepot_workqueue_exit();
}
module_exit(sdepot_exit);

MODULE_DESCRIPTION("Stack depot: a 32-bit id for each distinct stack");
MODULE_LICENSE("GPL");
