// SPDX-License-Identifier: GPL-2.0
/*
 * All function hooks share one ftrace_ops, since each ftrace_ops costs a pass over the kernel's
 * text to attach and several grace periods to detach. Unlike a kprobe, ftrace skips no call.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sort.h>

#include "../events.h"
#include "functions.h"

#define MAX_HOOKS 128

struct attached {
	unsigned long function;
	const struct function_hook *hook;
};

/* Sorted by address, and constant once it is filled. */
static struct attached attached[MAX_HOOKS];
static unsigned int nr_attached;
static struct ftrace_ops ops;

/* ftrace's site lies a few bytes into its function. */
static void dispatch(unsigned long ip, unsigned long parent, struct ftrace_ops *unused,
		     struct ftrace_regs *regs)
{
	const struct attached *at = attached;
	unsigned int nr;

	for (nr = nr_attached; nr > 1; nr -= nr / 2)
		if (at[nr / 2].function <= ip)
			at += nr / 2;
	at->hook->run(&(struct hooked_call){ regs, ip });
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

#define for_each_hook(hook, list, lists) \
	for ((list) = (lists); *(list); (list)++) \
		for ((hook) = *(list); *(hook); (hook)++)

static bool some_form_fits(const struct function_hook *const *const *lists, const char *symbol)
{
	const struct function_hook *const *const *list, *const *hook;

	for_each_hook(hook, list, lists)
		if ((*hook)->run && !strcmp((*hook)->symbol, symbol))
			return true;
	return false;
}

static int by_address(const void *left, const void *right)
{
	const struct attached *a = left, *b = right;

	return a->function < b->function ? -1 : a->function > b->function;
}

/*
 * A filter by name makes ftrace look up the name of every function in the kernel, which takes
 * seconds for all our hooks. A kprobe that is never armed finds an address at once.
 */
static int find_functions(const struct function_hook *const *const *lists)
{
	const struct function_hook *const *const *list, *const *hook;
	struct {
		struct kprobe probes[MAX_HOOKS], *registered[MAX_HOOKS];
	} *finder;
	unsigned int nr = 0;

	for_each_hook(hook, list, lists) {
		if ((*hook)->declared && !some_form_fits(lists, (*hook)->symbol)) {
			pr_err("cannot watch: this kernel's %s() has a prototype that no hook fits\n",
			       (*hook)->symbol);
			return -EOPNOTSUPP;
		}
	}
	finder = kvzalloc(sizeof(*finder), GFP_KERNEL);
	if (!finder)
		return -ENOMEM;
	for_each_hook(hook, list, lists) {
		struct kprobe *probe = &finder->probes[nr];

		if (!(*hook)->run || WARN_ON_ONCE(nr == MAX_HOOKS))
			continue;
		*probe = (struct kprobe){ .symbol_name = (*hook)->symbol, .flags = KPROBE_FLAG_DISABLED };
		/* This configuration lacks the function. If that matters, the self-check fails. */
		if (register_kprobe(probe))
			continue;
		finder->registered[nr] = probe;
		attached[nr++] = (struct attached){ (unsigned long)probe->addr, *hook };
	}
	unregister_kprobes(finder->registered, nr);
	kvfree(finder);
	sort(attached, nr, sizeof(*attached), by_address, NULL);
	nr_attached = nr;
	return 0;
}

/* @lists ends in NULL, as does each list in it. It is the same at every call. */
int functions_attach(const struct function_hook *const *const *lists)
{
	int err = nr_attached ? 0 : find_functions(lists);
	unsigned int i, nr = 0;

	/* PERMANENT, or the sysctl ftrace_enabled could switch the hooks off unnoticed. */
	ops = (struct ftrace_ops){
		.func = dispatch,
		.flags = HOOK_FTRACE_FLAGS | FTRACE_OPS_FL_PERMANENT,
	};
	for (i = 0; !err && i < nr_attached; i++) {
		err = ftrace_set_filter_ip(&ops, attached[i].function, 0, 0);
		nr += !err;
		if (err == -EINVAL && !attached[i].hook->declared)
			err = 0;
		else if (err)
			pr_err("cannot watch: ftrace cannot attach to %s(): %pe\n",
			       attached[i].hook->symbol, ERR_PTR(err));
	}
	/* An empty filter would mean every function in the kernel. */
	return err ?: nr ? register_ftrace_function(&ops) : 0;
}

/* It undoes as much as was attached. */
void ftrace_detach(struct ftrace_ops *ops)
{
	if (ops->flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
	*ops = (struct ftrace_ops){};
}

void functions_detach(void)
{
	ftrace_detach(&ops);
}
