// SPDX-License-Identifier: GPL-2.0
/*
 * The registered tasks. The table has a fixed size, because an allocator's probe may add a
 * task. It holds no reference to a task: each is removed as it exits.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "../compat.h"
#include "../tracepoints.h"
#include "emit.h"
#include "tasks.h"

#define SET_BITS	8
#define WAYS		8
#define MAX_TASKS	(WAYS << SET_BITS)

static DEFINE_RAW_SPINLOCK(tasks_lock);
/* These change under tasks_lock. The keys are apart, so that a search reads one cache line. */
static struct task_struct *keys[MAX_TASKS] ____cacheline_aligned;
static DECLARE_BITMAP(in_use, MAX_TASKS);
static u32 last_epoch;

static struct traced *table;
/* Called, where it may sleep, for a task that was registered or is in a new recording. */
static void (*joined)(struct task_struct *task);

static unsigned int first_way(const struct task_struct *task)
{
	return hash_ptr(task, SET_BITS) * WAYS;
}

/* The caller is under rcu_read_lock_sched(), or holds tasks_lock. */
struct traced *traced_find(const struct task_struct *task)
{
	unsigned int first = first_way(task), i;

	lockdep_assert_once(!preemptible());
	for (i = first; i < first + WAYS; i++)
		/* Pairs with add(). */
		if (smp_load_acquire(&keys[i]) == task)
			return &table[i];
	return NULL;
}

/* The next task from *@cursor up, under the same rule. */
struct traced *traced_next(unsigned int *cursor)
{
	unsigned int i;

	lockdep_assert_once(!preemptible());
	/* The bits are only a short cut to the keys. */
	while ((i = data_race(find_next_bit(in_use, MAX_TASKS, *cursor))) < MAX_TASKS) {
		*cursor = i + 1;
		/* Pairs with add(). */
		if (smp_load_acquire(&keys[i]))
			return &table[i];
	}
	return NULL;
}

static void announce(const struct traced *traced, enum sdepot_event_type type)
{
	const struct recording *rec = rcu_dereference_sched(trace_active);

	if (rec)
		emit(rec, &(struct sdepot_event){ .type = type, .tid = traced->tid }, traced->name);
}

/* For any task but the current one, its next switch or tick tells whether it is on a CPU. */
static void reset(struct traced *traced, const struct task_struct *task)
{
	lockdep_assert_held(&tasks_lock);
	raw_spin_lock(&traced->lock);
	sdepot_put(trace_depot, traced->parked);
	traced->parked = 0;
	traced->on_cpu = task == current && rcu_access_pointer(trace_active);
	traced->running_since = ktime_get_mono_fast_ns();
	traced->sampled_here = false;
	traced->wakeups = 0;
	traced->ran = 0;
	raw_spin_unlock(&traced->lock);
}

static void forget_labels(struct traced *traced)
{
	lockdep_assert_held(&tasks_lock);
	traced->epoch = ++last_epoch;
	traced->nr_labels = 0;
}

static void remove(struct traced *traced)
{
	lockdep_assert_held(&tasks_lock);
	announce(traced, SDEPOT_EVENT_TASK_END);
	WRITE_ONCE(keys[traced - table], NULL);
	clear_bit(traced - table, in_use);
	/* Whoever takes its lock after the reset sees this, and parks no stack. */
	WRITE_ONCE(traced->features, 0);
	reset(traced, NULL);
	traced->freed = get_state_synchronize_rcu();
}

static bool is_free(unsigned int i)
{
	return !keys[i] && (!table[i].was_used || poll_state_synchronize_rcu(table[i].freed));
}

static int add(struct task_struct *task, const char *name, unsigned int features, bool by_driver)
{
	unsigned int first = first_way(task), i;
	struct traced *traced;

	lockdep_assert_held(&tasks_lock);
	/* An exit sets this before its probe takes the lock, so it finds what we add. */
	if (data_race(task->flags) & PF_EXITING)
		return -ESRCH;
	for (i = first; !is_free(i); i++)
		if (i == first + WAYS - 1)
			return -ENOSPC;

	traced = &table[i];
	traced->tid = task->pid;
	strscpy(traced->name, name ?: task->comm, sizeof(traced->name));
	traced->was_used = true;
	traced->by_driver = by_driver;
	traced->features = features;
	reset(traced, task);
	forget_labels(traced);
	announce(traced, SDEPOT_EVENT_TASK);
	set_bit(i, in_use);
	/* Pairs with traced_find() and traced_next(). */
	smp_store_release(&keys[i], task);
	return 0;
}

/* Find the current task, and add it first if @rec adopts tasks. May return NULL. */
struct traced *traced_current(const struct recording *rec)
{
	struct traced *traced;
	unsigned long flags;

	if (!in_task())
		return NULL;
	traced = traced_find(current);
	if (likely(traced) || !rec->adopts)
		return traced;

	raw_spin_lock_irqsave(&tasks_lock, flags);
	if (!traced_find(current) && add(current, NULL, rec->features, false) == -ENOSPC)
		trace_count(TASKS_MISSED);
	raw_spin_unlock_irqrestore(&tasks_lock, flags);
	return traced_find(current);
}

static int try_add(struct task_struct *task, const char *name, unsigned int features,
		   bool by_driver)
{
	struct traced *old;
	int err = 0;

	raw_spin_lock_irq(&tasks_lock);
	old = traced_find(task);
	if (old && by_driver)
		remove(old);
	if (!old || by_driver)
		err = add(task, name, features, by_driver);
	raw_spin_unlock_irq(&tasks_lock);
	return err;
}

/**
 * sdepot_task_register() - Have a task in every recording, until it exits.
 * @task: Any task that the caller has a reference to, such as current.
 * @name: For the timeline, or NULL for its comm. Up to 47 bytes are copied.
 * @features: Any of %SDEPOT_SAMPLING, %SDEPOT_MARKERS, %SDEPOT_CPU_USE and %SDEPOT_LABELS,
 *	or %SDEPOT_ALL_FEATURES.
 *
 * A second call for a task replaces the first, and drops its labels.
 *
 * Context: Sleeps.
 * Return: 0; -EINVAL; -ESRCH if it is exiting; or -ENOSPC, from several hundred tasks on.
 */
int sdepot_task_register(struct task_struct *task, const char *name, unsigned int features)
{
	int err;

	if (IS_ERR_OR_NULL(task) || features & ~SDEPOT_ALL_FEATURES)
		return -EINVAL;
	err = try_add(task, name, features, true);
	if (err == -ENOSPC) {
		synchronize_rcu();
		err = try_add(task, name, features, true);
	}
	if (!err)
		joined(task);
	return err;
}
EXPORT_SYMBOL_GPL(sdepot_task_register);

/**
 * sdepot_task_set_features() - Switch a registered task's features.
 * @task: The task. It is only compared, so it may have exited.
 * @features: As for sdepot_task_register().
 *
 * Context: Any but NMI.
 * Return: 0, -EINVAL, or -ENOENT if it is not registered.
 */
int sdepot_task_set_features(struct task_struct *task, unsigned int features)
{
	struct traced *traced;
	unsigned long flags;

	if (IS_ERR_OR_NULL(task) || features & ~SDEPOT_ALL_FEATURES)
		return -EINVAL;
	raw_spin_lock_irqsave(&tasks_lock, flags);
	traced = traced_find(task);
	if (traced) {
		unsigned int old = traced->features;

		WRITE_ONCE(traced->features, features);
		if (!(old & features & SDEPOT_SAMPLING))
			reset(traced, task);
	}
	raw_spin_unlock_irqrestore(&tasks_lock, flags);
	return traced ? 0 : -ENOENT;
}
EXPORT_SYMBOL_GPL(sdepot_task_set_features);

/**
 * sdepot_task_unregister() - Take a task out of recordings. Its exit does that too.
 * @task: The task. It need not be registered.
 *
 * Context: Any but NMI.
 */
void sdepot_task_unregister(struct task_struct *task)
{
	struct traced *traced;
	unsigned long flags;

	if (IS_ERR_OR_NULL(task))
		return;
	raw_spin_lock_irqsave(&tasks_lock, flags);
	traced = traced_find(task);
	if (traced)
		remove(traced);
	raw_spin_unlock_irqrestore(&tasks_lock, flags);
}
EXPORT_SYMBOL_GPL(sdepot_task_unregister);

int tasks_add_pid(pid_t nr, unsigned int features)
{
	struct pid *pid = find_get_pid(nr);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	int err = task ? try_add(task, NULL, features, false) : -ESRCH;

	lockdep_assert_held(&trace_lock);
	put_pid(pid);
	if (task)
		put_task_struct(task);
	return err;
}

/* Call this just before a recording is published. */
void tasks_reset(void)
{
	struct traced *traced;
	unsigned int cursor;

	lockdep_assert_held(&trace_lock);
	raw_spin_lock_irq(&tasks_lock);
	for_each_traced(traced, cursor)
		forget_labels(traced);
	raw_spin_unlock_irq(&tasks_lock);
}

/* Call this just after a recording is published. */
void tasks_announce(const struct recording *rec)
{
	unsigned int i;

	lockdep_assert_held(&trace_lock);
	for (i = 0; i < MAX_TASKS; i++) {
		struct task_struct *task;

		raw_spin_lock_irq(&tasks_lock);
		task = keys[i];
		if (task) {
			announce(&table[i], SDEPOT_EVENT_TASK);
			get_task_struct(task);
		}
		raw_spin_unlock_irq(&tasks_lock);
		if (task) {
			joined(task);
			put_task_struct(task);
		}
	}
}

/* Call this once a recording has stopped. */
void tasks_dismiss(void)
{
	struct traced *traced;
	unsigned int cursor;

	lockdep_assert_held(&trace_lock);
	raw_spin_lock_irq(&tasks_lock);
	for_each_traced(traced, cursor) {
		if (traced->by_driver)
			reset(traced, NULL);
		else
			remove(traced);
	}
	raw_spin_unlock_irq(&tasks_lock);
}

/* Every exit takes tasks_lock, or it could miss a concurrent add() of its task. */
static void on_sched_process_exit(void *data, SDEPOT_PROCESS_EXIT_ARGS)
{
	sdepot_task_unregister(task);
}

static struct tracepoint_hook exit_hook = TRACEPOINT(sched_process_exit);

int tasks_init(void (*on_joined)(struct task_struct *task))
{
	unsigned int i;
	int err;

	joined = on_joined;
	table = kvcalloc(MAX_TASKS, sizeof(*table), GFP_KERNEL);
	if (!table)
		return -ENOMEM;
	for (i = 0; i < MAX_TASKS; i++)
		raw_spin_lock_init(&table[i].lock);
	err = attach_tracepoints(&exit_hook, 1);
	if (err)
		kvfree(table);
	return err;
}

void tasks_exit(void)
{
	detach_tracepoints(&exit_hook, 1);
	kvfree(table);
}
