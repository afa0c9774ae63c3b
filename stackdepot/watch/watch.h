/* SPDX-License-Identifier: GPL-2.0 */
/* A watch: the modules of one driver, or the whole kernel, and the ledger of what they allocate. */
#ifndef _SDEPOT_WATCH_WATCH_H
#define _SDEPOT_WATCH_WATCH_H

#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "keys.h"

#define WATCH_ALL	"*"
#define WATCH_TASK_BITS	1024
#define MAX_MEMBERS	16
#define STALE_HASH_BITS	12

/* These numbers are in debugfs. */
enum watch_state {
	WATCH_WAITING,	/* for the module's first load */
	WATCH_LOADED,
	WATCH_SETTLING,	/* a verdict is on its way */
	WATCH_SETTLED,	/* the module has gone, and what it left is judged */
	WATCH_STOPPED,	/* before a verdict, so what is live says nothing of leaks */
	WATCH_SCANNED,	/* the module is still loaded, and has been judged */
};

/* What a scan judges while the driver is still loaded. Lost memory is always judged. */
enum watch_scope {
	SCOPE_LOST,
	SCOPE_PINS,	/* the references that keep it from unloading */
	SCOPE_DEVICE,	/* all that it took for the command, or for the device under test */
	SCOPE_DRIVER,	/* all that it took: it has no device left */
};

struct watch_request {
	char names[MAX_MEMBERS][MODULE_NAME_LEN];	/* the first names the watch */
	unsigned int nr;
	bool exactly;		/* a name that differs in case is another module's */
	pid_t command;		/* the ancestor of the user's command, or 0 */
	enum watch_scope scope;
};

/* One of a driver's modules, loaded or not, or a driver that is built in. */
struct member {
	/* Written under watch_lock, and read by hooks under rcu_read_lock_sched(). */
	struct sdepot_range text, init_text;	/* empty while there is no such text */
	const struct module *mod;	/* it cannot go before our notifier has had the lock */
	/* The task that runs its untraced init or, as far as is known, its exit. */
	const struct task_struct *loader, *remover;
	struct watch *watch;

	/* Under watch_lock. */
	const char *name;
	bool exactly;			/* no name that differs in case is its module's */
	struct ftrace_ops entries;
	struct kprobe **breakpoints;
	unsigned int nr_breakpoints;
	struct sdepot_range regions[MODULE_REGIONS];	/* of the latest load */
	unsigned long last;		/* where its struct module was, once it has gone */
	/* By a hash of the word and its place: others' static words that led here before that load. */
	DECLARE_BITMAP(stale, BIT(STALE_HASH_BITS));
};

struct watch {
	/* Written under watch_lock, and read by hooks under rcu_read_lock_sched(). */
	struct list_head active;
	struct sdepot_ledger *ledger;
	struct sdepot *depot;		/* the ledger's */
	struct member *members_end;
	bool whole_kernel;
	bool records_all;		/* the allocations of others too */
	bool unwinds_all;		/* the driver can be entered with no hook to see it */
	pid_t command;			/* if not 0, what others allocate is judged too */
	/* By pid: tasks that may be inside the driver with no return hook to show it. */
	DECLARE_BITMAP(tasks_inside, WATCH_TASK_BITS);
	struct references *references;	/* NULL unless they are followed */
	struct calls *calls;		/* NULL until the user asks which calls can fail */

	/* Written by hooks. */
	unsigned long page_orders;	/* a bit for each order that was ever recorded */
	atomic_long_t missed;		/* events that are known to have gone unseen */
	unsigned long device;		/* the address of the one that the command last bound */

	/* Under watch_lock. */
	struct list_head node;
	bool is_active;

	/* Written under watch_lock while no verdict is on its way. */
	bool unseen_tail_calls;		/* some function takes neither ftrace nor a breakpoint */
	bool from_init;			/* it has seen every load from its start */
	bool pins_are_leaks;
	unsigned int nr_loaded;		/* of its members */
	unsigned int loads;
	u64 load_time;

	enum watch_state state;		/* see verdict.c */
	struct work_struct settle_work;
	struct mutex findings_lock;
	struct findings *findings;	/* under it: of the latest judgement, or NULL */
	struct list_head leftovers;	/* likewise under it */

	struct sdepot_tracker tracker;
	struct watch_request request;
	struct member members[MAX_MEMBERS];
};

extern struct mutex watch_lock;
extern struct list_head watch_active;

#define for_each_active_watch(watch) \
	list_for_each_entry_rcu(watch, &watch_active, active, rcu_read_lock_sched_held())

#define for_each_watched(member, watch) \
	for ((member) = (watch)->members; (member) < (watch)->members_end; (member)++)

static inline const char *watch_name(const struct watch *watch)
{
	return watch->request.names[0];
}

/* Its driver stays loaded, and the command binds and unbinds a device. */
static inline bool watch_is_of_device(const struct watch *watch)
{
	return watch->request.scope >= SCOPE_DEVICE;
}

/* @ip is a return address, and so belongs to the code just before it. */
static inline bool in_text(const struct sdepot_range *text, unsigned long ip)
{
	/* Pairs with watch_set_text(). */
	unsigned long size = smp_load_acquire(&text->size);

	return ip - 1 - READ_ONCE(text->start) < size;
}

static inline bool member_owns(const struct member *member, unsigned long ip)
{
	return in_text(&member->text, ip) || in_text(&member->init_text, ip);
}

static inline bool watch_owns(const struct watch *watch, unsigned long ip)
{
	const struct member *member = watch->members;

	do {
		if (member_owns(member, ip))
			return true;
	} while (unlikely(++member < watch->members_end));
	return false;
}

static inline bool member_is_going(const struct member *member)
{
	const struct module *mod = READ_ONCE(member->mod);

	return mod && READ_ONCE(mod->state) == MODULE_STATE_GOING;
}

static inline bool watch_is_going(const struct watch *watch)
{
	const struct member *member = watch->members;

	do {
		if (unlikely(member_is_going(member)))
			return true;
	} while (unlikely(++member < watch->members_end));
	return false;
}

static inline void watch_task_is_inside(struct watch *watch, const struct task_struct *task)
{
	set_bit(task->pid % WATCH_TASK_BITS, watch->tasks_inside);
}

static inline const struct watch *watch_of(const struct sdepot_tracker *tracker)
{
	return container_of(tracker, struct watch, tracker);
}

struct watch *watch_alloc(const struct watch_request *request);
void watch_set_text(struct sdepot_range *text, struct sdepot_range to);
bool watch_covers(const struct watch *watch, unsigned long addr);
union stack_tag tag_of(const struct watch *watch, sdepot_id_t site);
void watch_activate(struct watch *watch);
void watch_deactivate(struct watch *watch);

#endif /* _SDEPOT_WATCH_WATCH_H */
