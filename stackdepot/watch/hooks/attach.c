// SPDX-License-Identifier: GPL-2.0
/* The list of all hooks on the kernel. Those that only some watches need come when they do. */
#include "allocators.h"
#include "attach.h"
#include "backtraces.h"
#include "dma.h"
#include "failures.h"
#include "loader.h"
#include "packets.h"
#include "references.h"
#include "tracepoints.h"

static struct hook_set always;

static void fill_set(void)
{
	const struct function_hook *const *const lists[] = {
		allocator_hooks, packet_hooks, dma_hooks, backtrace_hooks, loader_hooks,
	};
	const struct function_hook *const *hook;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lists); i++)
		for (hook = lists[i]; *hook; hook++)
			hook_set_add(&always, *hook);
	handle_hooks_add(&always);
}

/* No watch is active yet, so the order does not matter. */
int hooks_attach(void)
{
	int err;

	if (!always.nr)
		fill_set();
	err = returns_attach() ?: hook_set_attach(&always) ?: tracepoints_attach();
	if (err)
		hooks_detach();
	else
		ledger_hook_attach();
	return err;
}

void hooks_detach(void)
{
	ledger_hook_detach();
	failure_hooks_detach();
	count_hooks_detach();
	tracepoints_detach();
	ftrace_detach(&always.ops);
	returns_detach();
}
