// SPDX-License-Identifier: GPL-2.0
#include <linux/debugfs.h>
#include <linux/module.h>

#include "reader.h"
#include "sampler.h"
#include "tasks.h"

static int __init trace_module_init(void)
{
	int err;

	trace_depot = sdepot_create("trace", NULL);
	err = PTR_ERR_OR_ZERO(trace_depot) ?: tasks_init(sampler_park_sleeper);
	if (err) {
		sdepot_destroy(trace_depot);
		return err;
	}
	sdepot_debugfs_add_stats(trace_depot, trace_show_stats);
	debugfs_create_file("events", 0400, sdepot_debugfs_dir(trace_depot), NULL, &events_fops);
	return 0;
}
module_init(trace_module_init);

/* An open "events" file holds a module reference, so nothing is recording. */
static void __exit trace_module_exit(void)
{
	tasks_exit();
	sdepot_destroy(trace_depot);
}
module_exit(trace_module_exit);

MODULE_DESCRIPTION("A timeline of a driver's tasks and allocations");
MODULE_LICENSE("GPL");
