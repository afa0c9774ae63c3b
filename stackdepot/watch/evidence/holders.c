// SPDX-License-Identifier: GPL-2.0
/* Who holds an object, in words that show no address. */
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "holders.h"
#include "words.h"

static void name_task(char *name, const char *kind, pid_t pid)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	snprintf(name, PLACE_LEN, "%s:%.*s/%d", kind, TASK_COMM_LEN, task ? task->comm : "?", pid);
	rcu_read_unlock();
}

/* Set the holder of @finding and, if that was recorded too, the stack that allocated it. */
void holder_describe(struct scan *scan, const struct object *object, struct findings *findings,
		     struct finding *finding)
{
	char name[PLACE_LEN], words[PLACE_LEN + 8];
	const struct object *holder = NULL;

	if (!object->hold)
		return;
	if (object->hold == HOLD_STACK) {
		name_task(name, object->evidence == EVIDENCE_PROCESS ? "process" : "stack",
			  object->holder);
	} else if (!name_symbol(name, memory_static_address(&scan->memory, object->holder))) {
		holder = objects_find(&scan->objects, object->holder);
		name_place(name, object->holder);
	}
	make_one_word(name);
	snprintf(words, sizeof(words), "holder=%s", name);
	finding->words = findings_intern(findings, words);
	finding->related = holder ? holder->site : 0;
}
