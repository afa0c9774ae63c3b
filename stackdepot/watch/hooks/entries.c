// SPDX-License-Identifier: GPL-2.0
/*
 * Each call into a watched module from outside gets a return hook. So an allocation that finds
 * no such hook on its task is not the module's, and a callback that jumps away can be put back.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "../peek.h"
#include "breakpoints.h"
#include "entries.h"
#include "functions.h"
#include "entered.h"

static void on_entry(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	const struct member *member = container_of(ops, struct member, entries);

	/* The filter still has the addresses of init text that has been freed. */
	if (member_owns(member, parent) || !member_owns(member, ip + 1) || in_nmi())
		return;
	entered(member->watch, returns_hook(regs, ip + 1, CALL_INTO_MODULE), ip + 1,
		(const unsigned long []){ hook_argument(regs, 0), hook_argument(regs, 1),
					  hook_argument(regs, 2) });
}

/* Return the number of functions in the filter, or an error. */
static int filter_functions(struct member *member, const struct module *mod)
{
	unsigned long *ips = kvmalloc_array(mod->num_ftrace_callsites, sizeof(*ips), GFP_KERNEL);
	unsigned int nr = 0, i;
	int err;

	if (!ips)
		return -ENOMEM;
	for (i = 0; i < mod->num_ftrace_callsites; i++)
		if (member_owns(member, mod->ftrace_callsites[i] + 1))
			ips[nr++] = module_ftrace_site(mod->ftrace_callsites[i]);
	err = nr ? ftrace_set_filter_ips(&member->entries, ips, nr, 0, 1) : 0;
	kvfree(ips);
	return err ?: nr;
}

static bool task_may_be_inside(const struct watch *watch, const struct task_struct *task)
{
	const unsigned long *stack = READ_ONCE(task->stack);
	unsigned long words[32];
	size_t at, i;

	if (!stack)
		return false;
	if (task_is_running(task))
		return true;
	at = (task_saved_sp(task) - (unsigned long)stack) % THREAD_SIZE / sizeof(words);
	for (at *= ARRAY_SIZE(words); at < THREAD_SIZE / sizeof(long); at += ARRAY_SIZE(words)) {
		if (!peek(&words, stack + at))
			return true;
		for (i = 0; i < ARRAY_SIZE(words); i++)
			if (watch_owns(watch, words[i]))
				return true;
	}
	return false;
}

/* A call that began before the watch has no return hook, and a driver's thread never returns. */
static void find_tasks_inside(struct watch *watch)
{
	const struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task)
		if (task != current && task_may_be_inside(watch, task))
			watch_task_is_inside(watch, task);
	rcu_read_unlock();
}

void entries_attach(struct member *member, const struct module *mod)
{
	struct watch *watch = member->watch;
	int nr;

	lockdep_assert_held(&watch_lock);
	member->entries.func = on_entry;
	member->entries.flags = HOOK_FTRACE_FLAGS | FTRACE_OPS_FL_RCU | FTRACE_OPS_FL_PERMANENT;
	nr = filter_functions(member, mod);
	/* An empty filter would mean every function in the kernel. */
	if (nr < 0 || (nr && register_ftrace_function(&member->entries))) {
		WRITE_ONCE(watch->unwinds_all, true);
		atomic_long_inc(&watch->missed);
	}
	breakpoints_attach(member, mod);
	if (!member->init_text.size)
		find_tasks_inside(watch);
}

void entries_detach(struct member *member)
{
	lockdep_assert_held(&watch_lock);
	breakpoints_detach(member);
	ftrace_detach(&member->entries);
}
