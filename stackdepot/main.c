// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "capture.h"
#include "debugfs.h"
#include "names.h"
#include "registry.h"
#include "unwind.h"

static int __init sdepot_init(void)
{
	int err;

	err = sdepot_unwind_init();
	if (err)
		return err;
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
}
module_exit(sdepot_exit);

MODULE_DESCRIPTION("Stack depot: a 32-bit id for each distinct stack");
MODULE_LICENSE("GPL");
