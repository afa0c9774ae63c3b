// SPDX-License-Identifier: GPL-2.0
/* Who holds an object, in words that show no address. */
#include <linux/kallsyms.h>
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "holders.h"

#define NAME_LEN 96

static void name_task(char *name, const char *kind, pid_t pid)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	snprintf(name, NAME_LEN, "%s:%.*s/%d", kind, TASK_COMM_LEN, task ? task->comm : "?", pid);
	rcu_read_unlock();
}

static bool name_symbol(char *name, unsigned long addr)
{
	char symbol[KSYM_SYMBOL_LEN], *module;

	if (!addr)
		return false;
	sprint_symbol_no_offset(symbol, addr);
	if (str_has_prefix(symbol, "0x"))
		return false;
	module = strchr(symbol, ' ');
	if (module)
		*module++ = '\0';
	scnprintf(name, NAME_LEN, "symbol:%s%s", symbol, module ?: "");
	return true;
}

/* Set the holder of @finding and, if that was recorded too, the stack that allocated it. */
void holder_describe(struct scan *scan, const struct object *object, struct findings *findings,
		     struct finding *finding)
{
	char name[NAME_LEN], cache[SLAB_NAME_LEN];
	const struct object *holder = NULL;

	if (!object->hold)
		return;
	if (object->hold == HOLD_STACK) {
		name_task(name, object->evidence == EVIDENCE_PROCESS ? "process" : "stack",
			  object->holder);
	} else if (!name_symbol(name, memory_static_address(&scan->memory, object->holder))) {
		holder = objects_find(&scan->objects, object->holder);
		if (slab_name_of(object->holder, cache))
			snprintf(name, sizeof(name), "slab:%s", cache);
		else
			strscpy(name, "memory", sizeof(name));
	}
	finding->holder = findings_intern(findings, name);
	finding->related = holder ? holder->site : 0;
}
