// SPDX-License-Identifier: GPL-2.0
/* Each call into a watched module from outside, for its arguments and for its frame. */
#include <linux/slab.h>

#include "../compat.h"
#include "watch.h"

static void on_entry(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	struct watch *watch = container_of(ops, struct watch, callbacks);

	/* The filter still has the addresses of init text that has been freed. */
	if (watch_owns(watch, parent) || !watch_owns(watch, ip + 1))
		return;
	note_arguments(watch, sdepot_ftrace_arg(regs, 0), sdepot_ftrace_arg(regs, 1));
	tailcalls_expect(watch, ftrace_get_regs(regs), false);
}

static int filter_functions(struct watch *watch, const struct module *mod)
{
	unsigned long *ips = kvmalloc_array(mod->num_ftrace_callsites, sizeof(*ips), GFP_KERNEL);
	unsigned int nr = 0, i;
	int err;

	if (!ips)
		return -ENOMEM;
	for (i = 0; i < mod->num_ftrace_callsites; i++)
		if (watch_owns(watch, mod->ftrace_callsites[i] + 1))
			ips[nr++] = mod->ftrace_callsites[i];
	err = nr ? ftrace_set_filter_ips(&watch->callbacks, ips, nr, 0, 1) : 0;
	kvfree(ips);
	return err ?: nr;
}

void callbacks_follow(struct watch *watch, const struct module *mod)
{
	int nr;

	watch->callbacks.func = on_entry;
	watch->callbacks.flags = FTRACE_OPS_FL_RCU | FTRACE_OPS_FL_PERMANENT |
		(IS_ENABLED(CONFIG_UNWINDER_ORC) ? FTRACE_OPS_FL_SAVE_REGS : SDEPOT_FTRACE_ARGS);
	nr = filter_functions(watch, mod);
	/* An empty filter would mean every function in the kernel. */
	if (nr < 0 || (nr && register_ftrace_function(&watch->callbacks)))
		atomic_long_inc(&watch->missed);
	untraced_follow(watch, mod);
}

void callbacks_leave(struct watch *watch)
{
	untraced_leave(watch);
	detach_ftrace(&watch->callbacks);
}
