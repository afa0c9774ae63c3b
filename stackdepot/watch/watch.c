// SPDX-License-Identifier: GPL-2.0
/* A watch's life, and how it follows its module's. All of it is under watch_lock. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/slab.h>

#include "../compat.h"
#include "watch.h"

DEFINE_MUTEX(watch_lock);
LIST_HEAD(watch_list);
LIST_HEAD(watch_active);

struct watch *watch_find(const char *name)
{
	struct watch *watch;

	list_for_each_entry(watch, &watch_list, node)
		if (!strcasecmp(watch->name, name))
			return watch;
	return NULL;
}

static void set_text(struct watch_text *text, const void *start, unsigned long size)
{
	if (size)
		WRITE_ONCE(text->start, (unsigned long)start);
	/* Pairs with in_text(). */
	smp_store_release(&text->size, size);
}

static void bind(struct watch *watch, const struct module *mod, bool from_init)
{
	unsigned long size;
	const void *start = sdepot_module_text(mod, false, &size);

	WRITE_ONCE(watch->remover, NULL);
	WRITE_ONCE(watch->mod, mod);
	WRITE_ONCE(watch->loads, watch->loads + 1);
	WRITE_ONCE(watch->from_init, watch->from_init && from_init);
	set_text(&watch->text, start, size);
	if (from_init) {
		start = sdepot_module_text(mod, true, &size);
		set_text(&watch->init_text, start, size);
	}
}

/* find_module() is not exported, but each module has a kobject beside ours. */
static void bind_if_loaded(struct watch *watch)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	const struct module *found = NULL;
	const struct module_kobject *at;

	spin_lock(&modules->list_lock);
	list_for_each_entry(at, &modules->list, kobj.entry)
		if (at->mod && at->mod->state != MODULE_STATE_GOING &&
		    !(found ? strcmp : strcasecmp)(at->mod->name, watch->name))
			found = at->mod;
	/* Its memory stays until our notifier has had the lock. */
	spin_unlock(&modules->list_lock);
	if (found) {
		strscpy(watch->name, found->name, sizeof(watch->name));
		bind(watch, found, false);
		watch->state = WATCH_LOADED;
	}
}

int watch_start(const char *name, struct sdepot_ledger_config config)
{
	struct watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL);
	char depot_name[SDEPOT_MAX_NAME + 1];
	int err;

	if (!watch)
		return -ENOMEM;
	strscpy(watch->name, name, sizeof(watch->name));
	verdict_init(watch);
	watch->whole_kernel = !strcmp(name, WATCH_ALL);
	watch->from_init = !watch->whole_kernel;
	if (watch->from_init) {
		bind_if_loaded(watch);
	} else {
		set_text(&watch->text, NULL, ULONG_MAX);
		watch->state = WATCH_LOADED;
	}

	snprintf(depot_name, sizeof(depot_name), "watch.%s", watch->name);
	config.tracker = &watch->tracker;
	watch->ledger = sdepot_ledger_create(depot_name, &config);
	err = PTR_ERR_OR_ZERO(watch->ledger);
	if (!err && list_empty(&watch_active))
		err = hooks_attach();
	if (err) {
		sdepot_ledger_destroy(watch->ledger);
		kfree(watch);
		return err;
	}
	verdict_add_file(watch);
	watch->is_active = true;
	list_add_tail(&watch->node, &watch_list);
	list_add_tail_rcu(&watch->active, &watch_active);
	if (watch->mod)
		callbacks_follow(watch, watch->mod);
	return 0;
}

/* Its results stay as they are now. */
void watch_stop(struct watch *watch)
{
	if (!watch->is_active)
		return;
	flush_work(&watch->settle_work);
	if (watch->state != WATCH_SETTLED)
		verdict_set_state(watch, WATCH_STOPPED);
	watch->is_active = false;
	callbacks_leave(watch);
	list_del_rcu(&watch->active);
	synchronize_rcu();
	if (list_empty(&watch_active))
		hooks_detach();
}

void watch_destroy(struct watch *watch)
{
	/* Nobody will want the verdict. */
	verdict_set_state(watch, WATCH_STOPPED);
	watch_stop(watch);
	list_del(&watch->node);
	sdepot_ledger_destroy(watch->ledger);
	kfree(watch);
}

static void follow(struct watch *watch, unsigned long event, const struct module *mod)
{
	if (!watch->mod && event != MODULE_STATE_GOING) {
		verdict_set_state(watch, WATCH_LOADED);
		bind(watch, mod, event == MODULE_STATE_COMING);
		callbacks_follow(watch, mod);
	} else if (watch->mod != mod) {
		if (event == MODULE_STATE_COMING) {
			pr_err("%s: two modules have this name but for its case\n", watch->name);
			atomic_long_inc(&watch->missed);
		}
	} else {
		set_text(&watch->init_text, NULL, 0);
		if (event == MODULE_STATE_GOING) {
			set_text(&watch->text, NULL, 0);
			WRITE_ONCE(watch->mod, NULL);
			verdict_set_state(watch, WATCH_SETTLING);
			callbacks_leave(watch);
		}
	}
}

static int module_event(struct notifier_block *nb, unsigned long event, void *data)
{
	const struct module *mod = data;
	struct watch *watch;

	mutex_lock(&watch_lock);
	watch = watch_find(mod->name);
	if (watch && watch->is_active)
		follow(watch, event, mod);
	mutex_unlock(&watch_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = module_event };

int watch_follow_modules(void)
{
	return register_module_notifier(&notifier);
}

void watch_leave_modules(void)
{
	unregister_module_notifier(&notifier);
}
