// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "origin.h"

#define MAX_ANCESTORS 32

bool in_command(const struct watch *watch)
{
	const struct task_struct *task = current;
	int i;

	for (i = 0; i < MAX_ANCESTORS && in_task() && task->pid; i++) {
		if (task->tgid == watch->command)
			return true;
		/* A task that has been reaped may point to a parent that has been freed. */
		if (!pid_alive(task))
			break;
		task = rcu_dereference_sched(task->real_parent);
	}
	return false;
}

/* A bus may run the probe in a worker, on the device's own node. */
bool is_for_device(const struct watch *watch)
{
	const struct open_call *call;
	struct llist_node *link;

	for_each_open_call(call, link)
		if (call->kind == CALL_INTO_MODULE && call->got_device)
			return true;
	return in_command(watch);
}
