// SPDX-License-Identifier: GPL-2.0
/*
 * Each id of a shared IDA is an object. An IDA is in lib/, which has no ftrace sites. A breakpoint
 * counts as an NMI, where no lock may be taken, so the work is done when the call returns.
 */
#include <linux/idr.h>

#include "../events.h"
#include "../references/takers.h"
#include "ids.h"

/* The top bit is clear, so that it is no object's address. */
static unsigned long object_of(unsigned long ida, unsigned int id)
{
	return (ida * GOLDEN_RATIO_PRIME >> 4) + id;
}

static void id_taken(const struct open_call *call, unsigned long id)
{
	if ((int)id >= 0)
		reference_taken(&ida_kind, object_of(call->args[0], id), call);
}

static void id_freed(const struct open_call *call, unsigned long unused)
{
	reference_put(&ida_kind, call->args[0], call->caller);
}

static bool await(struct pt_regs *regs, unsigned long argument,
		  void (*done)(const struct open_call *call, unsigned long result))
{
	unsigned long caller = regs_get_kernel_stack_nth(regs, 0);
	struct open_call *open = returns_hook_at_breakpoint(regs, CALL_OTHER);

	if (open) {
		open->args[0] = argument;
		open->caller = caller;
		open->done = done;
	}
	return open;
}

/* An IDA in the driver's own data or in the heap may be destroyed whole. */
static int on_ida_alloc(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long ida = regs_get_kernel_argument(regs, 0);
	const struct watch *watch;

	if (!references_are_followed() || is_in_heap(ida))
		return 0;
	for_each_active_watch(watch)
		if (watch_covers(watch, ida))
			return 0;
	await(regs, ida, id_taken);
	return 0;
}

static int on_ida_free(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long id = object_of(regs_get_kernel_argument(regs, 0), regs_get_kernel_argument(regs, 1));
	struct watch *watch;

	if (!reference_may_be_counted(id) || await(regs, id, id_freed))
		return 0;
	for_each_active_watch(watch)
		atomic_long_add(!!watch->references, &watch->missed);
	return 0;
}

static struct kprobe alloc_probe, free_probe;
static struct kprobe *probes[] = { &free_probe, &alloc_probe };

/* They may be attached already. Without them ids are not followed, and that invents no leak. */
void id_hooks_attach(void)
{
	if (!IS_ENABLED(CONFIG_X86_64) || free_probe.addr)
		return;
	free_probe = (struct kprobe){
		.addr = (void *)ida_free, .pre_handler = on_ida_free, .post_handler = stay_a_breakpoint,
	};
	alloc_probe = (struct kprobe){
		.addr = (void *)ida_alloc_range, .pre_handler = on_ida_alloc, .post_handler = stay_a_breakpoint,
	};
	if (register_kprobes(probes, ARRAY_SIZE(probes)))
		free_probe.addr = NULL;
}

void id_hooks_detach(void)
{
	if (free_probe.addr)
		unregister_kprobes(probes, ARRAY_SIZE(probes));
	free_probe.addr = NULL;
}
