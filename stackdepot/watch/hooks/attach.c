// SPDX-License-Identifier: GPL-2.0
/* The list of all hooks on the kernel. */
#include "../watch.h"
#include "allocators.h"
#include "attach.h"
#include "backtraces.h"
#include "dma.h"
#include "notifiers.h"
#include "packets.h"
#include "tracepoints.h"

/*
 * delete_module() looks the name up and marks the module as going without dropping module_mutex,
 * so the last task to look up a live module is the one that runs its exit. Without this hook,
 * any task in delete_module() is taken for that one.
 */
ON_PRIVATE_CALL(find_module_all, const char *, name, size_t, len)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		const struct module *mod = READ_ONCE(watch->mod);
		char copy[MODULE_NAME_LEN];

		if (mod && READ_ONCE(mod->state) == MODULE_STATE_LIVE && strlen(mod->name) == len &&
		    !copy_from_kernel_nofault(copy, name, len) && !memcmp(mod->name, copy, len))
			WRITE_ONCE(watch->remover, current);
	}
	rcu_read_unlock_sched_notrace();
}

static const struct function_hook *const loader_hooks[] = { &find_module_all_hook, NULL };

static const struct function_hook *const *const all_hooks[] = {
	allocator_hooks, packet_hooks, dma_hooks, notifier_hooks, backtrace_hooks, loader_hooks, NULL
};

/* No watch is active yet, so the order does not matter. */
int hooks_attach(void)
{
	int err = returns_attach() ?: functions_attach(all_hooks) ?: tracepoints_attach();

	if (err)
		hooks_detach();
	return err;
}

void hooks_detach(void)
{
	tracepoints_detach();
	functions_detach();
	returns_detach();
}
