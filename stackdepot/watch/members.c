// SPDX-License-Identifier: GPL-2.0
/* A driver counts as loaded from when its first module comes until its last one goes. */
#include <linux/ctype.h>
#include <linux/ktime.h>

#include "evidence/findings.h"
#include "evidence/leftovers.h"
#include "evidence/pointed.h"
#include "hooks/entries.h"
#include "live.h"
#include "members.h"
#include "origin.h"
#include "references/counted.h"
#include "verdict.h"

#define for_each_locked_watch(watch) \
	list_for_each_entry_rcu(watch, &watch_active, active, lockdep_is_held(&watch_lock))

/*
 * What was allocated before the first load is not the driver's doing. The process that loads it is
 * the exception, since the init may take a reference to its task, memory or credentials.
 */
static void forget_prelude(struct watch *watch)
{
	struct sdepot_entry_info loader;

	if (sdepot_ledger_lookup(watch->ledger, key_of(KEY_SLAB, current), &loader))
		loader.recorded = U64_MAX;
	live_remove_older(watch, loader.recorded);
}

static void begin_load(struct watch *watch)
{
	if (!watch->loads && watch->command)
		forget_prelude(watch);
	watch->load_time = ktime_get_mono_fast_ns();
	WRITE_ONCE(watch->loads, watch->loads + 1);
	/* This outlasts the load, since whatever is allocated later may hold a reference too. */
	WRITE_ONCE(watch->records_all, watch->command);
	if (watch->references)
		counted_note_netdevs(watch);
}

/* On this kernel no hook sees who runs a module's exit, so every stack must be looked at. */
static bool exits_go_unseen;

static void bind(struct member *member, const struct module *mod, bool from_init)
{
	struct watch *watch = member->watch;
	unsigned int i;

	verdict_set_state(watch, WATCH_LOADED);
	if (!watch->nr_loaded++)
		begin_load(watch);
	WRITE_ONCE(watch->from_init, watch->from_init && from_init);
	member->exactly |= !strcmp(member->name, mod->name);
	for (i = 0; i < MODULE_REGIONS; i++)
		member->regions[i] = module_region(mod, i);
	WRITE_ONCE(member->remover, NULL);
	WRITE_ONCE(member->mod, mod);
	pointed_note_stale(member, from_init);
	watch_set_text(&member->text, member->regions[0]);
	if (from_init) {
		watch_set_text(&member->init_text, module_init_text(mod));
		watch_task_is_inside(watch, current);
	}
	if (exits_go_unseen)
		WRITE_ONCE(watch->unwinds_all, true);
	entries_attach(member, mod);
}

/* The init has returned, and its text is about to go. */
static void end_init(struct member *member)
{
	struct watch *watch = member->watch;

	watch_set_text(&member->init_text, (struct sdepot_range){});
	WRITE_ONCE(member->loader, NULL);
	for_each_watched(member, watch)
		if (member->init_text.size)
			return;
	if (watch->from_init)
		bitmap_zero(watch->tasks_inside, WATCH_TASK_BITS);
}

static void let_go(struct member *member)
{
	struct watch *watch = member->watch;

	/* This cancels a scan of the loaded module. */
	verdict_set_state(watch, WATCH_LOADED);
	end_init(member);
	watch_set_text(&member->text, (struct sdepot_range){});
	watch->nr_loaded--;
	/* It counts the calls that were missed, which the verdict needs. */
	entries_detach(member);
	if (watch->findings && watch->findings->still_loaded)
		findings_publish(watch, NULL);
	WRITE_ONCE(member->mod, NULL);
	if (!watch->nr_loaded) {
		WRITE_ONCE(watch->unwinds_all, false);
		bitmap_zero(watch->tasks_inside, WATCH_TASK_BITS);
	}
}

/* The watch took a module whose name differs in case, and must give it up. */
static void start_over(struct watch *watch)
{
	struct member *member;

	for_each_watched(member, watch)
		if (member->mod)
			let_go(member);
	verdict_set_state(watch, WATCH_WAITING);
	WRITE_ONCE(watch->records_all, false);
	synchronize_rcu();
	live_remove_older(watch, U64_MAX);
	findings_publish(watch, NULL);
	leftovers_free(watch);
	atomic_long_set(&watch->missed, 0);
	watch->unseen_tail_calls = false;
	WRITE_ONCE(watch->loads, 0);
	WRITE_ONCE(watch->from_init, true);
}

/*
 * find_module() is not exported, but each module has a kobject beside ours. The exact name wins.
 * The module cannot go before our notifier has had the lock.
 */
static const struct module *find_loaded(const struct member *member)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	const struct module *found = NULL;
	const struct module_kobject *at;

	lockdep_assert_held(&watch_lock);
	spin_lock(&modules->list_lock);
	list_for_each_entry(at, &modules->list, kobj.entry)
		if (at->mod && at->mod->state != MODULE_STATE_GOING &&
		    !(found || member->exactly ? strcmp : strcasecmp)(at->mod->name, member->name))
			found = at->mod;
	spin_unlock(&modules->list_lock);
	return found;
}

/* The member that follows @mod, or has exactly its name, or else is free and alike. */
static struct member *member_for(const struct module *mod)
{
	struct member *member, *named = NULL, *alike = NULL;
	struct watch *watch;

	for_each_locked_watch(watch) {
		for_each_watched(member, watch) {
			if (member->mod == mod)
				return member;
			if (!strcmp(member->name, mod->name))
				named = member;
			else if (!member->mod && !member->exactly && !strcasecmp(member->name, mod->name))
				alike = member;
		}
	}
	return named ?: alike;
}

static bool has_capitals(const char *name)
{
	while (*name && !isupper(*name))
		name++;
	return *name;
}

/* Few modules have capitals, so those in a name that was asked for are most likely the user's. */
void members_take_true_names(struct watch *watch)
{
	const struct module *mod;
	unsigned int i;

	for (i = 0; i < watch->request.nr; i++) {
		mod = find_loaded(&watch->members[i]);
		if (mod && !has_capitals(mod->name))
			strscpy(watch->request.names[i], mod->name, MODULE_NAME_LEN);
	}
}

/* A module has one watch at a time. One that had it before gives it up. */
void members_bind_loaded(struct watch *watch)
{
	struct member *member, *other;
	const struct module *mod;

	for_each_watched(member, watch) {
		mod = find_loaded(member);
		other = mod ? member_for(mod) : NULL;
		if (other && other->mod == mod && other->watch == watch)
			continue;
		if (other && other->mod == mod)
			start_over(other->watch);
		if (mod)
			bind(member, mod, false);
	}
	/* The driver is built in. Its code is found when the command binds the device. */
	if (watch_is_of_device(watch) && !watch->nr_loaded) {
		verdict_set_state(watch, WATCH_LOADED);
		WRITE_ONCE(watch->unwinds_all, true);
		WRITE_ONCE(watch->from_init, false);
		begin_load(watch);
	}
}

void members_unhook(struct watch *watch)
{
	struct member *member;

	for_each_watched(member, watch)
		entries_detach(member);
}

static void follow(struct member *member, unsigned long event, const struct module *mod)
{
	struct watch *watch = member->watch;

	if (member->mod == mod && event == MODULE_STATE_LIVE) {
		end_init(member);
	} else if (member->mod == mod && event == MODULE_STATE_GOING) {
		if (!may_be_inside_unhooked(watch)) {
			exits_go_unseen = true;
			atomic_long_inc(&watch->missed);
		}
		leftovers_find(member);
		member->last = (unsigned long)mod;
		let_go(member);
		if (!watch->nr_loaded)
			verdict_set_state(watch, WATCH_SETTLING);
	} else if (member->mod != mod && event != MODULE_STATE_GOING) {
		if (member->regions[0].size && !member->exactly && !strcmp(member->name, mod->name))
			start_over(watch);
		if (!member->mod)
			bind(member, mod, event == MODULE_STATE_COMING);
	}
}

static int module_event(struct notifier_block *nb, unsigned long event, void *mod)
{
	struct member *member;

	mutex_lock(&watch_lock);
	member = member_for(mod);
	if (member)
		follow(member, event, mod);
	mutex_unlock(&watch_lock);
	return NOTIFY_OK;
}

/*
 * It comes after those that take a module's trace events and the like off their lists, and
 * before the depot's, which retires the module's addresses.
 */
static struct notifier_block notifier = { .notifier_call = module_event, .priority = -1 };

int members_init(void)
{
	return register_module_notifier(&notifier);
}

void members_exit(void)
{
	unregister_module_notifier(&notifier);
}
