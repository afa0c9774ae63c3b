// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks of a set share one ftrace_ops, since each ftrace_ops costs a pass over the kernel's
 * text to attach and several grace periods to detach. Unlike a kprobe, ftrace skips no call.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sort.h>

#include "../events.h"
#include "functions.h"

/* ftrace's site lies a few bytes into its function. */
static void dispatch(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	const struct hook_set *set = container_of(ops, struct hook_set, ops);
	const struct located_hook *at = set->hooks + set->start[ip / SZ_64 % HOOK_STARTS];

	while (at + 1 < set->hooks + set->nr && at[1].function <= ip)
		at++;
	at->hook->run(&(struct hooked_call){ regs, ip, parent, at->hook });
}

/*
 * Have @done called with the result of @call, an allocator, unless no watch could record it.
 * Return the open call, or NULL.
 */
struct open_call *await_result(const struct hooked_call *call, enum call_kind kind,
			       void (*done)(const struct open_call *call, unsigned long result),
			       const void *object, size_t size)
{
	struct open_call *open;

	if (!event_may_be_recorded())
		return NULL;
	open = returns_hook(call->regs, call->ip + 1, kind);
	if (unlikely(!open)) {
		event_missed();
		return NULL;
	}
	open->done = done;
	open->object = object;
	open->size = size;
	return open;
}

/* Before the set's first hook_set_attach(). */
void hook_set_add(struct hook_set *set, const struct function_hook *hook)
{
	if (!WARN_ON_ONCE(set->nr == MAX_HOOKS))
		set->hooks[set->nr++].hook = hook;
}

static bool some_form_fits(const struct hook_set *set, const char *symbol)
{
	unsigned int i;

	for (i = 0; i < set->nr; i++)
		if (set->hooks[i].hook->run && !strcmp(set->hooks[i].hook->symbol, symbol))
			return true;
	return false;
}

static int by_address(const void *left, const void *right)
{
	const struct located_hook *a = left, *b = right;

	return a->function < b->function ? -1 : a->function > b->function;
}

/* Give each place of @start the first hook whose site can lead there. */
static void index_hooks(struct hook_set *set)
{
	unsigned int i = set->nr;

	sort(set->hooks, set->nr, sizeof(*set->hooks), by_address, NULL);
	while (i--) {
		set->start[set->hooks[i].function / SZ_64 % HOOK_STARTS] = i;
		set->start[(set->hooks[i].function / SZ_64 + 1) % HOOK_STARTS] = i;
	}
}

/*
 * A filter by name makes ftrace look up the name of every function in the kernel, which takes
 * seconds for all our hooks. A kprobe that is never armed finds an address at once.
 */
static int locate(struct hook_set *set)
{
	struct {
		struct kprobe probes[MAX_HOOKS], *registered[MAX_HOOKS];
	} *finder;
	unsigned int i, nr = 0;

	for (i = 0; i < set->nr; i++) {
		const struct function_hook *hook = set->hooks[i].hook;

		if (hook->declared && !some_form_fits(set, hook->symbol)) {
			pr_err("cannot watch: this kernel's %s() has a prototype that no hook fits\n",
			       hook->symbol);
			return -EOPNOTSUPP;
		}
	}
	finder = kvzalloc(sizeof(*finder), GFP_KERNEL);
	if (!finder)
		return -ENOMEM;
	for (i = 0; i < set->nr; i++) {
		const struct function_hook *hook = set->hooks[i].hook;
		struct kprobe *probe = &finder->probes[nr];

		*probe = (struct kprobe){ .symbol_name = hook->symbol, .flags = KPROBE_FLAG_DISABLED };
		/* This configuration lacks the function. If that matters, the self-check fails. */
		if (!hook->run || register_kprobe(probe))
			continue;
		finder->registered[nr] = probe;
		set->hooks[nr++] = (struct located_hook){ (unsigned long)probe->addr, hook };
	}
	unregister_kprobes(finder->registered, nr);
	kvfree(finder);
	set->nr = nr;
	set->is_located = true;
	index_hooks(set);
	return 0;
}

/* The set may be attached already. Undo this with ftrace_detach(), also after a failure. */
int hook_set_attach(struct hook_set *set)
{
	int err = set->is_located ? 0 : locate(set);
	unsigned int i, nr = 0;

	if (set->ops.flags & FTRACE_OPS_FL_ENABLED)
		return 0;
	ftrace_detach(&set->ops);
	set->ops.func = dispatch;
	/* PERMANENT, or the sysctl ftrace_enabled could switch the hooks off unnoticed. */
	set->ops.flags = set->flags | HOOK_FTRACE_FLAGS | FTRACE_OPS_FL_PERMANENT;
	for (i = 0; !err && i < set->nr; i++) {
		const struct function_hook *hook = set->hooks[i].hook;

		err = ftrace_set_filter_ip(&set->ops, set->hooks[i].function, 0, 0);
		nr += !err;
		if (err == -EINVAL && !hook->declared)
			err = 0;
		else if (err)
			pr_err("cannot watch: ftrace cannot attach to %s(): %pe\n", hook->symbol,
			       ERR_PTR(err));
	}
	/* An empty filter would mean every function in the kernel. */
	return err ?: nr ? register_ftrace_function(&set->ops) : 0;
}

/* It undoes as much as was attached. */
void ftrace_detach(struct ftrace_ops *ops)
{
	if (ops->flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
	*ops = (struct ftrace_ops){};
}
