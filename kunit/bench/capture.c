// SPDX-License-Identifier: GPL-2.0
/*
 * At each slab allocation, capture the stack our way and the kernel's. For one CPU, under
 * icount.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/stackdepot.h>
#include <linux/stacktrace.h>
#include <sdepot/depot.h>
#include <trace/events/kmem.h>

#include "bench.h"

#define COLD 2000

static struct sdepot *depot;
static struct { u64 ours, theirs, nr; } cold, warm;
static unsigned int lost;

static void on_alloc(void)
{
	static unsigned long frames[64];
	static bool inside;
	typeof(cold) *sum = cold.nr < COLD ? &cold : &warm;
	unsigned long flags;
	u64 t[4];

	local_irq_save(flags);
	if (!inside) {
		inside = true;
		t[0] = get_cycles();
		t[1] = get_cycles();
		lost += !sdepot_capture(depot, 0, GFP_NOWAIT);
		t[2] = get_cycles();
		stack_depot_save(frames, stack_trace_save(frames, ARRAY_SIZE(frames), 0),
				 GFP_NOWAIT);
		t[3] = get_cycles();
		sum->ours += t[2] - t[1] - (t[1] - t[0]);
		sum->theirs += t[3] - t[2] - (t[1] - t[0]);
		sum->nr++;
		inside = false;
	}
	local_irq_restore(flags);
}

static void on_kmalloc(void *data, unsigned long site, const void *ptr, size_t asked, size_t got,
		       gfp_t gfp, int node)
{
	on_alloc();
}

static void on_cache_alloc(void *data, unsigned long site, const void *ptr,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	on_alloc();
}

static int __init bench_init(void)
{
	depot = sdepot_create("bench", NULL);
	return stack_depot_init() ?: register_trace_kmalloc(on_kmalloc, NULL) ?:
	       register_trace_kmem_cache_alloc(on_cache_alloc, NULL);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	unregister_trace_kmalloc(on_kmalloc, NULL);
	unregister_trace_kmem_cache_alloc(on_cache_alloc, NULL);
	tracepoint_synchronize_unregister();
	sdepot_destroy(depot);

	report("capture, the first " __stringify(COLD), cold.ours, cold.theirs, cold.nr);
	report("capture, the rest", warm.ours, warm.theirs, warm.nr);
	report("capture, all", cold.ours + warm.ours, cold.theirs + warm.theirs, cold.nr + warm.nr);
	pr_err("captures: %llu, of which lost: %u\n", cold.nr + warm.nr, lost);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("sdepot_capture() beside the kernel's unwinder and depot");
MODULE_LICENSE("GPL");
