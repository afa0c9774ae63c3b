// SPDX-License-Identifier: GPL-2.0
/*
 * Hooks on the calls that take and put references. Those for handles are always attached. Those
 * for counted kinds are on busy functions, and so come only with the first watch that has a command.
 */
#include <linux/idr.h>

#include "../events.h"
#include "../references/counted.h"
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

static void note_chain(unsigned long block, unsigned long head)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		sdepot_ledger_remove(watch->ledger, make_key(KEY_CHAIN, block));
		if (watch_has(watch, make_key(KEY_HANDLE, block)))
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
	event_alloc(make_key(KEY_HANDLE, object), row->kind->size, HANDLE, .call = call);
	if (row->kind == &notifier_kind)
		note_chain(object, call->args[0]);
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
	event_free(make_key(KEY_HANDLE, object));
	if (row->kind == &notifier_kind)
		note_chain(object, 0);
}

/* A tail call returns to the driver's caller, and so counts as made beneath the driver. */
static enum taker taker_of(const struct watch *watch, unsigned long returns_to)
{
	return watch_owns(watch, returns_to) ? BY_DRIVER_ITSELF :
	       may_be_inside(watch)	     ? BENEATH_DRIVER : BY_OTHER_CODE;
}

static void tell_of_get(const struct reference_kind *kind, unsigned long object,
			const struct open_call *call)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		if (watch->references)
			counted_get(watch, kind, object, taker_of(watch, call->caller), call);
	rcu_read_unlock_sched_notrace();
}

static void tell_of_put(const struct reference_kind *kind, unsigned long object,
			unsigned long returns_to)
{
	struct watch *watch;

	if (!object || !may_be_live(make_key(KEY_SLAB, object)))
		return;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		if (watch->references)
			counted_put(watch, kind, object, taker_of(watch, returns_to));
	rcu_read_unlock_sched_notrace();
}

static void reference_taken(const struct open_call *call, unsigned long result)
{
	const struct reference_call *row = call->object;
	unsigned long object = row->object(call->args, result);

	if (object)
		tell_of_get(row->kind, object, call);
}

static void on_counted_get(const struct hooked_call *call)
{
	struct open_call *open = returns_hook(call->regs, call->ip + 1, CALL_OTHER);

	if (!open) {
		event_missed();
		return;
	}
	read_args(open->args, call);
	open->object = row_of(call);
	open->caller = call->parent;
	open->done = reference_taken;
}

static void on_counted_put(const struct hooked_call *call)
{
	unsigned long args[SAVED_ARGS];

	read_args(args, call);
	if (!in_nmi())
		tell_of_put(row_of(call)->kind, row_of(call)->object(args, 0), call->parent);
}

static void add_hooks(struct hook_set *set, bool handles)
{
	static struct reference_hook hooks[MAX_HOOKS];
	const struct reference_call *row;
	size_t i;

	for (row = reference_calls, i = 0; row->symbol && !WARN_ON(i == MAX_HOOKS); row++, i++) {
		if (row->kind->is_handle != handles)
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

/* An IDA is in lib/, which has no ftrace sites. Each of its ids is an object. */
static unsigned long ida_object(unsigned long ida, unsigned int id)
{
	return ida * GOLDEN_RATIO_PRIME + id;
}

static void id_taken(const struct open_call *call, unsigned long id)
{
	if ((int)id >= 0)
		tell_of_get(&ida_kind, ida_object(call->args[0], id), call);
}

/* An IDA in the driver's own data or in the heap may be destroyed whole. */
static bool takes_from_shared_ida(unsigned long caller, unsigned long ida)
{
	const struct watch *watch;

	for_each_active_watch(watch)
		if (watch->references && watch_owns(watch, caller))
			return !watch_covers(watch, ida) && !is_vmalloc_addr((void *)ida) &&
			       (!virt_addr_valid((void *)ida) || PageReserved(virt_to_page((void *)ida)));
	return false;
}

static int on_ida_alloc(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long caller = regs_get_kernel_stack_nth(regs, 0);
	unsigned long ida = regs_get_kernel_argument(regs, 0);
	struct open_call *open = NULL;

	if (takes_from_shared_ida(caller, ida))
		open = returns_hook_at_breakpoint(regs, CALL_OTHER);
	if (open) {
		open->args[0] = ida;
		open->caller = caller;
		open->done = id_taken;
	}
	return 0;
}

/* No holder of our locks can be in ida_free(), though its breakpoint counts as an NMI. */
static int on_ida_free(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long id = ida_object(regs_get_kernel_argument(regs, 0), regs_get_kernel_argument(regs, 1));

	tell_of_put(&ida_kind, id, regs_get_kernel_stack_nth(regs, 0));
	return 0;
}

static struct hook_set counts;
static struct kprobe ida_alloc_probe, ida_free_probe;
static struct kprobe *ida_probes[] = { &ida_free_probe, &ida_alloc_probe };

/* They may be attached already. */
int count_hooks_attach(void)
{
	if (!counts.nr)
		add_hooks(&counts, false);
	if (IS_ENABLED(CONFIG_X86_64) && !ida_free_probe.addr) {
		ida_free_probe = (struct kprobe){ .addr = (void *)ida_free, .pre_handler = on_ida_free,
						  .post_handler = stay_a_breakpoint };
		ida_alloc_probe = (struct kprobe){ .addr = (void *)ida_alloc_range,
						   .pre_handler = on_ida_alloc,
						   .post_handler = stay_a_breakpoint };
		/* Without them ids are not followed, and that invents no leak. */
		if (register_kprobes(ida_probes, ARRAY_SIZE(ida_probes)))
			ida_free_probe.addr = NULL;
	}
	return hook_set_attach(&counts);
}

void count_hooks_detach(void)
{
	if (ida_free_probe.addr)
		unregister_kprobes(ida_probes, ARRAY_SIZE(ida_probes));
	ida_free_probe.addr = NULL;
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
