// SPDX-License-Identifier: GPL-2.0
/*
 * A watch's life. Every module load takes watch_lock, so nothing slow is done under it but the
 * hooking of a watched module.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "evidence/findings.h"
#include "evidence/leftovers.h"
#include "hooks/attach.h"
#include "hooks/failures.h"
#include "hooks/references.h"
#include "lifecycle.h"
#include "live.h"
#include "members.h"
#include "references/counted.h"
#include "selfcheck.h"
#include "slab/slab.h"
#include "verdict.h"

/* Active or not. Our callers are serialized. */
static LIST_HEAD(watch_list);

struct watch *watch_next(struct watch *after)
{
	struct list_head *next = after ? after->node.next : watch_list.next;

	return next == &watch_list ? NULL : list_entry(next, struct watch, node);
}

/* The watch with this name or, unless @exactly, one that differs only in case. */
struct watch *watch_find(const char *name, bool exactly)
{
	struct watch *watch, *alike = NULL;

	for_each_watch(watch) {
		if (!strcmp(watch_name(watch), name))
			return watch;
		if (!exactly && !strcasecmp(watch_name(watch), name))
			alike = watch;
	}
	return alike;
}

static bool hooks_are_attached;

static int attach_hooks(const struct watch *watch)
{
	static bool checked;
	int err = hooks_are_attached ? 0 : hooks_attach();

	if (err)
		return err;
	hooks_are_attached = true;
	err = checked ? 0 : selfcheck_run();
	checked = !err;
	return err ?: watch->references ? count_hooks_attach() : 0;
}

static void detach_hooks_if_idle(void)
{
	if (!hooks_are_attached || !list_empty(&watch_active))
		return;
	hooks_detach();
	hooks_are_attached = false;
}

static int create_ledger(struct watch *watch, struct sdepot_ledger_config config)
{
	char name[SDEPOT_MAX_NAME + 1];

	snprintf(name, sizeof(name), "watch.%s", watch_name(watch));
	config.tracker = &watch->tracker;
	watch->ledger = sdepot_ledger_create(name, &config);
	watch->depot = sdepot_ledger_depot(watch->ledger);
	return PTR_ERR_OR_ZERO(watch->ledger);
}

static int activate(struct watch *watch, struct sdepot_ledger_config config)
{
	int err;

	verdict_init(watch);
	watch->records_all = watch->whole_kernel || watch->command;
	watch->from_init = !watch->whole_kernel;
	watch->state = watch->whole_kernel ? WATCH_LOADED : WATCH_WAITING;

	mutex_lock(&watch_lock);
	members_take_true_names(watch);
	err = create_ledger(watch, config);
	if (!err) {
		verdict_add_file(watch);
		list_add_tail(&watch->node, &watch_list);
		watch_activate(watch);
		members_bind_loaded(watch);
	}
	mutex_unlock(&watch_lock);
	return err;
}

static void stop_now(struct watch *watch)
{
	enum watch_state state;

	if (!watch->is_active)
		return;
	calls_disarm(watch);
	mutex_lock(&watch_lock);
	state = READ_ONCE(watch->state);
	verdict_set_state(watch, state == WATCH_SETTLED || state == WATCH_SCANNED ? state :
										    WATCH_STOPPED);
	members_unhook(watch);
	watch_deactivate(watch);
	mutex_unlock(&watch_lock);
	synchronize_rcu_expedited();
	counted_stop(watch);
	live_uncount_all(watch);
}

static void destroy(struct watch *watch)
{
	stop_now(watch);
	list_del(&watch->node);
	sdepot_ledger_destroy(watch->ledger);
	findings_free(watch->findings);
	leftovers_free(watch);
	vfree(watch->calls);
	kvfree(watch);
}

/* It takes the place of any watch of its name. The hooks, which are slow to attach, stay. */
int watch_start(const struct watch_request *request, struct sdepot_ledger_config config)
{
	struct watch *old = watch_find(request->names[0], request->exactly);
	struct watch *watch = watch_alloc(request);
	int err = 0;

	if (!watch)
		return -ENOMEM;
	if (old)
		destroy(old);
	if (watch->command && !watch->whole_kernel && slab_is_known())
		err = counted_start(watch);
	err = err ?: attach_hooks(watch) ?: activate(watch, config);
	if (err) {
		counted_stop(watch);
		kvfree(watch);
		detach_hooks_if_idle();
	}
	return err;
}

/* Judge the watch now, whether or not its module is still loaded. */
int watch_scan(struct watch *watch, enum watch_scope scope)
{
	/* One that is under way knows nothing of what has been allocated since it began. */
	int err = verdict_wait(watch);

	if (err)
		return err;
	mutex_lock(&watch_lock);
	if (!watch->is_active || READ_ONCE(watch->state) == WATCH_WAITING) {
		err = -ENODATA;
	} else if (READ_ONCE(watch->state) != WATCH_SETTLING) {
		watch->pins_are_leaks = scope == SCOPE_PINS;
		verdict_set_state(watch, WATCH_SETTLING);
	}
	mutex_unlock(&watch_lock);
	return err;
}

static bool command_is_running(const struct watch *watch)
{
	const struct task_struct *task;
	bool running;

	rcu_read_lock();
	task = pid_task(find_pid_ns(watch->command, &init_pid_ns), PIDTYPE_PID);
	running = task && !(READ_ONCE(task->flags) & PF_EXITING);
	rcu_read_unlock();
	return running;
}

/* Only a watch with a command can fail calls, since the end of that command disarms it. */
int watch_fail(struct watch *watch, struct fail_request request)
{
	int err = 0;

	if (request.mode != FAIL_OFF) {
		if (!watch->is_active || !watch->command || watch->whole_kernel)
			return -EINVAL;
		err = failure_hooks_attach() ?: calls_arm(watch, request);
		/* Pairs with the setting of PF_EXITING, which comes before the exit's tracepoint. */
		smp_mb();
		err = err ?: command_is_running(watch) ? 0 : -ESRCH;
	}
	if (err || request.mode == FAIL_OFF)
		calls_disarm(watch);
	return err;
}

/* Its results stay, with the verdict that may be on its way. */
int watch_stop(struct watch *watch)
{
	int err = verdict_wait(watch);

	if (!err) {
		stop_now(watch);
		detach_hooks_if_idle();
	}
	return err;
}

void watch_destroy(struct watch *watch)
{
	destroy(watch);
	detach_hooks_if_idle();
}

int lifecycle_init(void)
{
	return members_init();
}

/* The notifier goes last, since a watch counts on it to hold its module. */
void lifecycle_exit(void)
{
	while (!list_empty(&watch_list))
		watch_destroy(watch_next(NULL));
	members_exit();
}
