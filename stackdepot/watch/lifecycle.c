// SPDX-License-Identifier: GPL-2.0
/*
 * A watch's life, and how it follows its module's. Every module load takes watch_lock, so nothing
 * slow is done under it but the hooking of a watched module.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "evidence/findings.h"
#include "hooks/attach.h"
#include "hooks/entries.h"
#include "lifecycle.h"
#include "selfcheck.h"
#include "verdict.h"

/* Changed under watch_lock by our serialized caller, who may therefore read it without. */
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
		if (!strcmp(watch->name, name))
			return watch;
		if (!exactly && !strcasecmp(watch->name, name))
			alike = watch;
	}
	return alike;
}

static void bind(struct watch *watch, const struct module *mod, bool from_init)
{
	unsigned int i;

	verdict_set_state(watch, WATCH_LOADED);
	watch->exactly |= !strcmp(watch->name, mod->name);
	for (i = 0; i < MODULE_REGIONS; i++)
		watch->regions[i] = module_region(mod, i);
	watch->load_time = ktime_get_mono_fast_ns();
	WRITE_ONCE(watch->loads, watch->loads + 1);
	WRITE_ONCE(watch->from_init, watch->from_init && from_init);
	WRITE_ONCE(watch->remover, NULL);
	WRITE_ONCE(watch->mod, mod);
	WRITE_ONCE(watch->records_all, watch->command);
	watch_set_text(&watch->text, watch->regions[0]);
	if (from_init) {
		watch_set_text(&watch->init_text, module_init_text(mod));
		watch_task_is_inside(watch, current);
	}
	entries_attach(watch, mod);
}

/* The init has returned, and its text is about to go. */
static void end_init(struct watch *watch)
{
	watch_set_text(&watch->init_text, (struct sdepot_range){});
	WRITE_ONCE(watch->loader, NULL);
	if (watch->from_init)
		bitmap_zero(watch->tasks_inside, WATCH_TASK_BITS);
}

static void let_go(struct watch *watch)
{
	/* This cancels a scan of the loaded module. */
	verdict_set_state(watch, WATCH_LOADED);
	end_init(watch);
	watch_set_text(&watch->text, (struct sdepot_range){});
	WRITE_ONCE(watch->records_all, false);
	/* It counts the calls that were missed, which the verdict needs. */
	entries_detach(watch);
	if (watch->findings && watch->findings->still_loaded)
		findings_publish(watch, NULL);
	WRITE_ONCE(watch->mod, NULL);
	WRITE_ONCE(watch->unwinds_all, false);
	bitmap_zero(watch->tasks_inside, WATCH_TASK_BITS);
}

static void remove_entry(void *ledger, unsigned long key, size_t size)
{
	sdepot_ledger_remove(ledger, key);
}

/* The watch took a module whose name differs in case, and now its own has come. */
static void start_over(struct watch *watch)
{
	if (watch->mod)
		let_go(watch);
	verdict_set_state(watch, WATCH_WAITING);
	synchronize_rcu();
	sdepot_ledger_for_each(watch->ledger, remove_entry, watch->ledger);
	findings_publish(watch, NULL);
	atomic_long_set(&watch->missed, 0);
	watch->unseen_tail_calls = false;
	WRITE_ONCE(watch->loads, 0);
	WRITE_ONCE(watch->from_init, true);
}

/*
 * find_module() is not exported, but each module has a kobject beside ours. The exact name wins.
 * The module cannot go before our notifier has had the lock.
 */
static const struct module *find_loaded(const char *name, bool exactly)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	const struct module *found = NULL;
	const struct module_kobject *at;

	lockdep_assert_held(&watch_lock);
	spin_lock(&modules->list_lock);
	list_for_each_entry(at, &modules->list, kobj.entry)
		if (at->mod && at->mod->state != MODULE_STATE_GOING &&
		    !(found || exactly ? strcmp : strcasecmp)(at->mod->name, name))
			found = at->mod;
	spin_unlock(&modules->list_lock);
	return found;
}

/* The watch that follows @mod, or has exactly its name, or else is free and alike. */
static struct watch *watch_for(const struct module *mod)
{
	struct watch *watch, *named = NULL, *alike = NULL;

	for_each_watch(watch) {
		if (!watch->is_active)
			continue;
		if (watch->mod == mod)
			return watch;
		if (!strcmp(watch->name, mod->name))
			named = watch;
		else if (!watch->mod && !watch->exactly && !strcasecmp(watch->name, mod->name))
			alike = watch;
	}
	return named ?: alike;
}

static int attach_hooks(void)
{
	static bool checked;
	int err = hooks_attach();

	if (err || checked)
		return err;
	err = selfcheck_run();
	if (err)
		hooks_detach();
	checked = !err;
	return err;
}

static void detach_hooks_if_idle(void)
{
	if (list_empty(&watch_active))
		hooks_detach();
}

static int create_ledger(struct watch *watch, struct sdepot_ledger_config config)
{
	char name[SDEPOT_MAX_NAME + 1];

	snprintf(name, sizeof(name), "watch.%s", watch->name);
	config.tracker = &watch->tracker;
	watch->ledger = sdepot_ledger_create(name, &config);
	return PTR_ERR_OR_ZERO(watch->ledger);
}

static bool has_capitals(const char *name)
{
	while (*name && !isupper(*name))
		name++;
	return *name;
}

int watch_start(const struct watch_request *request, struct sdepot_ledger_config config)
{
	struct watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL);
	const char *name = request->name;
	const struct module *mod;
	struct watch *other;
	int err;

	if (!watch)
		return -ENOMEM;
	err = list_empty(&watch_active) ? attach_hooks() : 0;
	if (err) {
		kfree(watch);
		return err;
	}
	verdict_init(watch);
	watch->command = request->command;
	watch->exactly = request->exactly;
	watch->whole_kernel = !strcmp(name, WATCH_ALL);
	watch->records_all = watch->whole_kernel;
	watch->from_init = !watch->whole_kernel;
	watch->state = watch->whole_kernel ? WATCH_LOADED : WATCH_WAITING;

	mutex_lock(&watch_lock);
	mod = find_loaded(name, request->exactly);
	/* A watch that took the module by a name that is alike gives it up. */
	other = mod ? watch_for(mod) : NULL;
	if (other && other->mod == mod)
		start_over(other);
	/* Few modules have capitals, so those in @name are most likely the user's. */
	strscpy(watch->name, mod && !has_capitals(mod->name) ? mod->name : name, sizeof(watch->name));
	err = create_ledger(watch, config);
	if (!err) {
		verdict_add_file(watch);
		list_add_tail(&watch->node, &watch_list);
		watch_activate(watch);
		if (mod)
			bind(watch, mod, false);
	}
	mutex_unlock(&watch_lock);
	if (err) {
		kfree(watch);
		detach_hooks_if_idle();
	}
	return err;
}

/* Judge the watch now, whether or not its module is still loaded. */
int watch_scan(struct watch *watch)
{
	int err = 0;

	mutex_lock(&watch_lock);
	if (!watch->is_active || READ_ONCE(watch->state) == WATCH_WAITING)
		err = -ENODATA;
	else if (READ_ONCE(watch->state) != WATCH_SETTLING)
		verdict_set_state(watch, WATCH_SETTLING);
	mutex_unlock(&watch_lock);
	return err;
}

static void stop_now(struct watch *watch)
{
	enum watch_state state;

	if (!watch->is_active)
		return;
	mutex_lock(&watch_lock);
	state = READ_ONCE(watch->state);
	verdict_set_state(watch, state == WATCH_SETTLED || state == WATCH_SCANNED ? state :
										    WATCH_STOPPED);
	entries_detach(watch);
	watch_deactivate(watch);
	mutex_unlock(&watch_lock);
	synchronize_rcu();
	detach_hooks_if_idle();
}

/* Its results stay, with the verdict that may be on its way. */
int watch_stop(struct watch *watch)
{
	int err = verdict_wait(watch);

	if (!err)
		stop_now(watch);
	return err;
}

void watch_destroy(struct watch *watch)
{
	stop_now(watch);
	mutex_lock(&watch_lock);
	list_del(&watch->node);
	mutex_unlock(&watch_lock);
	sdepot_ledger_destroy(watch->ledger);
	findings_free(watch->findings);
	kfree(watch);
}

static void follow(struct watch *watch, unsigned long event, const struct module *mod)
{
	if (watch->mod == mod && event == MODULE_STATE_LIVE) {
		end_init(watch);
	} else if (watch->mod == mod && event == MODULE_STATE_GOING) {
		let_go(watch);
		verdict_set_state(watch, WATCH_SETTLING);
	} else if (watch->mod != mod && event != MODULE_STATE_GOING) {
		if (watch->loads && !watch->exactly && !strcmp(watch->name, mod->name))
			start_over(watch);
		if (!watch->mod)
			bind(watch, mod, event == MODULE_STATE_COMING);
	}
}

static int module_event(struct notifier_block *nb, unsigned long event, void *mod)
{
	struct watch *watch;

	mutex_lock(&watch_lock);
	watch = watch_for(mod);
	if (watch)
		follow(watch, event, mod);
	mutex_unlock(&watch_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = module_event };

int lifecycle_init(void)
{
	return register_module_notifier(&notifier);
}

/* The notifier goes last, since a watch counts on it to hold its module. */
void lifecycle_exit(void)
{
	while (!list_empty(&watch_list))
		watch_destroy(watch_next(NULL));
	unregister_module_notifier(&notifier);
}
