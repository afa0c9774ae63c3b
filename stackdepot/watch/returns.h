/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Return hooks. A hook stays on its task's list for as long as the hooked call lasts, through
 * sleep and migration, so the list also says which calls the task is inside.
 */
#ifndef _SDEPOT_WATCH_RETURNS_H
#define _SDEPOT_WATCH_RETURNS_H

#include "compat.h"

#define MAX_PREFILLED	512
#define SAVED_ARGS	4

enum context { NO_CONTEXT, IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, IN_NMI };

enum call_kind {
	CALL_INTO_MODULE,
	CALL_ENCLOSES,		/* all that is allocated beneath it is a part of its result */
	CALL_FOR_PACKET,	/* a bulk allocation beneath it only refills NAPI's cache */
	CALL_OTHER,
};

/* A call that has yet to return. */
struct open_call {
	enum context context;
	enum call_kind kind;
	bool got_device;		/* it is a call into the driver with the device under test */
	unsigned long function;		/* an address in it, past its first byte */
	void (*done)(const struct open_call *call, unsigned long result);

	/* For @done. */
	unsigned long returns_to;
	unsigned long caller;		/* the same, unless another hook has replaced that */
	const void *object, *result;
	size_t size, count;
	union {
		DECLARE_BITMAP(prefilled, MAX_PREFILLED);
		unsigned long args[SAVED_ARGS];
	};
};

extern struct kretprobe return_hook_pool;

/* A breakpoint's handler counts as an NMI and a hardirq, on top of what it has stopped. */
static inline enum context this_context(bool at_breakpoint)
{
	if (nmi_count() > at_breakpoint * NMI_OFFSET)
		return IN_NMI;
	if (hardirq_count() > at_breakpoint * HARDIRQ_OFFSET)
		return IN_HARDIRQ;
	return in_serving_softirq() ? IN_SOFTIRQ : IN_TASK;
}

/* The call behind a link of current_return_hooks(), or NULL if that hook is not ours. */
static inline struct open_call *open_call_at(struct llist_node *link)
{
	struct kretprobe_instance *hook = return_hook_at(link);

	return return_hook_is(hook, &return_hook_pool) ? (struct open_call *)hook->data : NULL;
}

/* The first call of the current context from @link on. An interrupt shares its task's list. */
static inline struct open_call *next_open_call(struct llist_node **link)
{
	for (; *link; *link = (*link)->next) {
		struct open_call *call = open_call_at(*link);

		if (call && call->context == this_context(false))
			return call;
	}
	return NULL;
}

/* Innermost first. */
#define for_each_open_call(call, link) \
	for ((link) = current_return_hooks(); ((call) = next_open_call(&(link))); (link) = (link)->next)

static __always_inline struct open_call *innermost_open_call(void)
{
	struct llist_node *link = current_return_hooks();

	return likely(!link) ? NULL : next_open_call(&link);
}

struct open_call *returns_hook(struct ftrace_regs *fregs, unsigned long function,
			       enum call_kind kind);
struct open_call *returns_hook_at_breakpoint(struct pt_regs *regs, enum call_kind kind);
void stay_a_breakpoint(struct kprobe *probe, struct pt_regs *regs, unsigned long flags);
int returns_attach(void);
void returns_detach(void);

#endif /* _SDEPOT_WATCH_RETURNS_H */
