/* SPDX-License-Identifier: GPL-2.0 */
/* A watch: one module, or the whole kernel, and the ledger of what it allocates. */
#ifndef _SDEPOT_WATCH_WATCH_H
#define _SDEPOT_WATCH_WATCH_H

#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "keys.h"

#define WATCH_ALL	"*"
#define WATCH_TASK_BITS	1024

/* These numbers are in debugfs. */
enum watch_state {
	WATCH_WAITING,	/* for the module's first load */
	WATCH_LOADED,
	WATCH_SETTLING,	/* a verdict is on its way */
	WATCH_SETTLED,	/* the module has gone, and what it left is judged */
	WATCH_STOPPED,	/* before a verdict, so what is live says nothing of leaks */
	WATCH_SCANNED,	/* the module is still loaded, and what was lost so far is judged */
};

struct watch {
	/* Written under watch_lock, and read by hooks under rcu_read_lock_sched(). */
	struct list_head active;
	struct sdepot_ledger *ledger;
	const struct module *mod;	/* it cannot go before our notifier has had the lock */
	struct sdepot_range text, init_text;	/* empty while there is no such text */
	bool whole_kernel;
	bool records_all;		/* the allocations of others too */
	bool unwinds_all;		/* the module can be entered with no hook to see it */
	pid_t command;			/* the ancestor of the user's command, or 0 */
	/* By pid: tasks that may be inside the module with no return hook to show it. */
	DECLARE_BITMAP(tasks_inside, WATCH_TASK_BITS);
	/* The task that runs its untraced init or, as far as is known, its exit. */
	const struct task_struct *loader, *remover;

	/* Written by hooks. */
	unsigned long page_orders;	/* a bit for each order that was ever recorded */
	atomic_long_t missed;		/* events that are known to have gone unseen */

	/* Under watch_lock. */
	struct list_head node;
	bool is_active;
	bool exactly;			/* no name that differs in case is its module's */
	struct ftrace_ops entries;
	struct kprobe **breakpoints;
	unsigned int nr_breakpoints;

	/* Written under watch_lock while no verdict is on its way. */
	struct sdepot_range regions[MODULE_REGIONS];	/* of the latest load */
	bool unseen_tail_calls;		/* some function takes neither ftrace nor a breakpoint */
	bool from_init;			/* it has seen every load from its start */
	unsigned int loads;
	u64 load_time;

	enum watch_state state;		/* see verdict.c */
	struct work_struct settle_work;
	struct mutex findings_lock;
	struct findings *findings;	/* under it: of the latest judgement, or NULL */

	struct sdepot_tracker tracker;
	char name[MODULE_NAME_LEN];
};

extern struct mutex watch_lock;
extern struct list_head watch_active;

#define for_each_active_watch(watch) \
	list_for_each_entry_rcu(watch, &watch_active, active, rcu_read_lock_sched_held())

/* @ip is a return address, and so belongs to the code just before it. */
static inline bool in_text(const struct sdepot_range *text, unsigned long ip)
{
	/* Pairs with watch_set_text(). */
	unsigned long size = smp_load_acquire(&text->size);

	return ip - 1 - READ_ONCE(text->start) < size;
}

static inline bool watch_owns(const struct watch *watch, unsigned long ip)
{
	return in_text(&watch->text, ip) || in_text(&watch->init_text, ip);
}

static inline bool watch_has(const struct watch *watch, unsigned long key)
{
	return sdepot_ledger_adjust(watch->ledger, key, 0) >= 0;
}

static inline void watch_task_is_inside(struct watch *watch, const struct task_struct *task)
{
	set_bit(task->pid % WATCH_TASK_BITS, watch->tasks_inside);
}

static inline const struct watch *watch_of(const struct sdepot_tracker *tracker)
{
	return container_of(tracker, struct watch, tracker);
}

void watch_set_text(struct sdepot_range *text, struct sdepot_range to);
void watch_activate(struct watch *watch);
void watch_deactivate(struct watch *watch);

#endif /* _SDEPOT_WATCH_WATCH_H */
