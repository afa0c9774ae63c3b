// SPDX-License-Identifier: GPL-2.0
/*
 * Hooks on the calls that take and put references. Those for handles are always attached. Those
 * for counted kinds are on busy functions, and so come only with the first watch that has a command.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "../events.h"
#include "../references/takers.h"
#include "ids.h"
#include "references.h"

struct reference_hook {
	struct function_hook hook;
	const struct reference_call *row;
};

static const struct reference_call *row_of(const struct hooked_call *call)
{
	return container_of(call->hook, struct reference_hook, hook)->row;
}

static __always_inline void read_args(unsigned long *args, const struct hooked_call *call)
{
	args[0] = hook_argument(call->regs, 0);
	args[1] = hook_argument(call->regs, 1);
	args[2] = hook_argument(call->regs, 2);
	args[3] = hook_argument(call->regs, 3);
}

/* With a @head of 0, the block has left its chain. */
static void note_chain(unsigned long block, unsigned long head)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		sdepot_ledger_remove(watch->ledger, make_key(KEY_CHAIN, block));
		if (head && is_notifier_of(watch, block))
			sdepot_ledger_note(watch->ledger, make_key(KEY_CHAIN, block), head);
	}
	rcu_read_unlock_sched_notrace();
}

static void handle_taken(const struct open_call *call, unsigned long result)
{
	const struct reference_call *row = call->object;
	unsigned long object = row->object(call->args, result);

	if (!object)
		return;
	/* An earlier one may have ended with no put, as a mapping does along with its domain. */
	event_free(make_key(KEY_HANDLE, object));
	if (row->kind == &notifier_kind) {
		note_chain(object, call->args[0] + row->first_block);
		/* Such a chain may be freed with the block on it, so only the unload can tell. */
		if (is_in_heap(call->args[0]))
			return;
	}
	event_alloc(make_key(KEY_HANDLE, object), row->kind->size, HANDLE, .call = call);
}

static void on_handle_get(const struct hooked_call *call)
{
	const struct reference_call *row = row_of(call);
	struct open_call *open = NULL;
	unsigned long args[SAVED_ARGS];

	if (!event_may_be_recorded())
		return;
	read_args(args, call);
	rcu_read_lock_sched_notrace();
	if (!row->matters || row->matters(args))
		open = await_result(call, CALL_ENCLOSES, handle_taken, row, 0);
	rcu_read_unlock_sched_notrace();
	if (open)
		memcpy(open->args, args, sizeof(args));
}

static void on_handle_put(const struct hooked_call *call)
{
	const struct reference_call *row = row_of(call);
	unsigned long args[SAVED_ARGS], object;

	read_args(args, call);
	object = row->object(args, 0);
	if (!object)
		return;
	event_free(make_key(KEY_HANDLE, object));
	if (row->kind == &notifier_kind)
		note_chain(object, 0);
}

static void counted_taken(const struct open_call *call, unsigned long result)
{
	const struct reference_call *row = call->object;
	unsigned long object = row->object(call->args, result);

	if (object)
		reference_taken(row->kind, object, call);
}

static void on_counted_get(const struct hooked_call *call)
{
	struct open_call *open = innermost_open_call();

	/* One get may be made of another, as pci_dev_get() is of get_device(). */
	if ((open && open->done == counted_taken) || !references_are_followed())
		return;
	open = returns_hook(call->regs, call->ip + 1, CALL_OTHER);
	if (!open) {
		event_missed();
		return;
	}
	read_args(open->args, call);
	open->object = row_of(call);
	open->caller = call->parent;
	open->done = counted_taken;
}

static void on_counted_put(const struct hooked_call *call)
{
	unsigned long args[SAVED_ARGS];

	read_args(args, call);
	if (!in_nmi())
		reference_put(row_of(call)->kind, row_of(call)->object(args, 0), call->parent);
}

/* To follow only some of a kind's calls would invent leaks. */
static bool all_calls_fit(const struct reference_kind *kind)
{
	const struct reference_call *row;

	for (row = reference_calls; row->symbol; row++)
		if (row->kind == kind && !row->fits)
			return false;
	return true;
}

static void add_hooks(struct hook_set *set, bool handles)
{
	static struct reference_hook hooks[MAX_HOOKS];
	const struct reference_call *row;
	size_t i;

	for (row = reference_calls, i = 0; row->symbol && !WARN_ON(i == MAX_HOOKS); row++, i++) {
		if (row->kind->is_handle != handles)
			continue;
		if (!row->fits)
			pr_warn("references of the kind %s are not followed: this kernel's %s() has another prototype\n",
				row->kind->name, row->symbol);
		if (!all_calls_fit(row->kind))
			continue;
		hooks[i].row = row;
		hooks[i].hook.symbol = row->symbol;
		hooks[i].hook.run = handles ? row->is_put ? on_handle_put : on_handle_get :
					      row->is_put ? on_counted_put : on_counted_get;
		hook_set_add(set, &hooks[i].hook);
	}
}

void handle_hooks_add(struct hook_set *set)
{
	add_hooks(set, true);
}

static struct hook_set counts;

/* They may be attached already. */
int count_hooks_attach(void)
{
	if (!counts.nr)
		add_hooks(&counts, false);
	id_hooks_attach();
	return hook_set_attach(&counts);
}

void count_hooks_detach(void)
{
	id_hooks_detach();
	ftrace_detach(&counts.ops);
}

/* What a driver records in a ledger of its own is a handle here, and so outlasts that ledger. */
static void on_own_entry(const struct sdepot_ledger *ledger, unsigned long key, size_t size, bool added)
{
	key = make_key(KEY_HANDLE, ((unsigned long)ledger * GOLDEN_RATIO_PRIME + key) << 3);
	event_free(key);
	if (added)
		event_alloc(key, size, HANDLE);
}

void ledger_hook_attach(void)
{
	sdepot_set_mirror(on_own_entry);
}

void ledger_hook_detach(void)
{
	sdepot_set_mirror(NULL);
}
