// SPDX-License-Identifier: GPL-2.0
/*
 * Making a call fail. As livepatch does, the hook sends the call to another function, which
 * returns what a real failure would. A kernel interface that allocates needs no row of its own:
 * the allocator beneath it fails, and it takes its own error path.
 */
#include <linux/firmware.h>
#include <trace/events/sched.h>

#include "../../tracepoints.h"
#include "../calls.h"
#include "../events.h"
#include "../frames.h"
#include "failures.h"
#include "functions.h"

/* A long serves as an int, a pointer and an error pointer. */
#define RETURNS(name, value) static long name(void) { return value; }

RETURNS(nothing, 0)
RETURNS(busy, -EBUSY)
RETURNS(io_error, -EIO)
RETURNS(no_space, -ENOSPC)
RETURNS(no_such_irq, -ENXIO)
RETURNS(no_mapping, DMA_MAPPING_ERROR)

static int no_firmware(const struct firmware **firmware)
{
	*firmware = NULL;
	return -ENOENT;
}

struct failure {
	struct function_hook hook;
	const void *instead;
	unsigned long gfp_args;		/* a bit for each argument that may be its gfp_t */
};

static void on_call(const struct hooked_call *call);

#define FAILS(symbol, instead, ...)	{ { symbol, on_call }, instead, __VA_ARGS__ }
#define ALLOCATOR(name, gfp_args)	FAILS(NOPROF(name), nothing, gfp_args)

/* These come between the size and the flags. */
#define TOKEN	IS_ENABLED(CONFIG_KMALLOC_PARTITION_CACHES)
#define BUCKETS	IS_ENABLED(CONFIG_SLAB_BUCKETS)

/* A function that this kernel lacks is left out. */
static const struct failure failures[] = {
	ALLOCATOR("__kmalloc", BIT(1 + TOKEN)),
	ALLOCATOR("__kmalloc_node", BIT(1 + TOKEN + BUCKETS)),
	ALLOCATOR("__kmalloc_node_track_caller", BIT(1 + TOKEN + BUCKETS)),
	ALLOCATOR("kmalloc_node_track_caller", BIT(1)),
	ALLOCATOR("__kvmalloc_node", 3 << (1 + TOKEN + BUCKETS)),
	ALLOCATOR("__kmalloc_cache", BIT(1)),
	ALLOCATOR("__kmalloc_cache_node", BIT(1)),
	ALLOCATOR("__kmalloc_large", BIT(1)),
	ALLOCATOR("__kmalloc_large_node", BIT(1)),
	ALLOCATOR("kmalloc_trace", BIT(1)),
	ALLOCATOR("kmalloc_node_trace", BIT(1)),
	ALLOCATOR("kmalloc_large", BIT(1)),
	ALLOCATOR("kmalloc_large_node", BIT(1)),
	ALLOCATOR("kmem_cache_alloc", BIT(1)),
	ALLOCATOR("kmem_cache_alloc_node", BIT(1)),
	ALLOCATOR("kmem_cache_alloc_lru", BIT(2)),
	ALLOCATOR("kmem_cache_alloc_bulk", BIT(1)),
	ALLOCATOR("alloc_pages", BIT(0)),
	ALLOCATOR("alloc_pages_node", BIT(1)),
	ALLOCATOR("__alloc_pages", BIT(0)),
	ALLOCATOR("folio_alloc", BIT(0)),
	ALLOCATOR("__folio_alloc", BIT(0)),
	ALLOCATOR("__vmalloc_node_range", BIT(4)),
	ALLOCATOR("pcpu_alloc", BIT(3)),
	FAILS("__alloc_percpu", nothing),
	FAILS("__alloc_percpu_gfp", nothing, BIT(2)),
	FAILS("__alloc_skb", nothing, BIT(1)),
	FAILS("__netdev_alloc_skb", nothing, BIT(2)),
	FAILS("napi_alloc_skb", nothing),
	FAILS("__napi_alloc_skb", nothing, BIT(2)),
	FAILS("dma_alloc_attrs", nothing, BIT(3)),
	FAILS("dma_pool_alloc", nothing, BIT(1)),

	FAILS("request_threaded_irq", busy),
	FAILS("platform_get_irq_optional", no_such_irq),
	FAILS("platform_get_irq", no_such_irq),
	FAILS("pci_alloc_irq_vectors_affinity", no_space),
	FAILS("pci_enable_msi", no_space),
	FAILS("pci_enable_msix_range", no_space),

	FAILS("__request_region", nothing),
	FAILS("ioremap", nothing),
	FAILS("ioremap_wc", nothing),
	FAILS("ioremap_uc", nothing),
	FAILS("ioremap_prot", nothing),
	FAILS("memremap", nothing),

	FAILS("pci_enable_device", io_error),
	FAILS("pci_enable_device_mem", io_error),
	FAILS("pcim_enable_device", io_error),
	FAILS("clk_prepare", io_error),
	FAILS("clk_enable", io_error),
	FAILS("clk_set_rate", io_error),
	FAILS("regulator_enable", io_error),
	FAILS("reset_control_deassert", io_error),
	FAILS("phy_init", io_error),
	FAILS("phy_power_on", io_error),

	FAILS("dma_set_mask", io_error),
	FAILS("dma_set_coherent_mask", io_error),
	FAILS("dma_map_page_attrs", no_mapping),
	FAILS("dma_map_sg_attrs", nothing),
	FAILS("dma_map_sgtable", io_error),

	FAILS("request_firmware", no_firmware),
	FAILS("request_firmware_direct", no_firmware),
	FAILS("firmware_request_nowarn", no_firmware),
};

static bool must_not_fail(const struct failure *failure, const struct hooked_call *call)
{
	unsigned int i;

	for_each_set_bit(i, &failure->gfp_args, 6) {
		int gfp = hook_argument(call->regs, i);

		if (gfp > 0 && gfp & (__force int)__GFP_NOFAIL)
			return true;
	}
	/* Reclaim works for everyone. */
	return in_task() && current->flags & PF_MEMALLOC;
}

static void meet(void *fails, unsigned long *frames, unsigned int nr)
{
	struct watch *watch;

	nr = stack_without_hooks(&frames, nr, NULL);
	for_each_active_watch(watch)
		if (calls_are_wanted(watch))
			*(bool *)fails |= calls_meet(watch, frames, nr);
}

static void on_call(const struct hooked_call *call)
{
	const struct failure *failure = container_of(call->hook, struct failure, hook);
	bool wanted = false, fails = false;
	const struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		wanted |= calls_are_wanted(watch);
	rcu_read_unlock_sched_notrace();
	if (wanted && !in_nmi() && !must_not_fail(failure, call))
		sdepot_with_stack(0, meet, &fails);
	if (fails)
		hook_jump(call->regs, (unsigned long)failure->instead);
}

/* However the command ends, no failure outlasts it. */
static void on_sched_process_exit(void *data, SDEPOT_PROCESS_EXIT_ARGS)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		if (task->pid == watch->command)
			calls_disarm(watch);
	rcu_read_unlock_sched_notrace();
}

static struct tracepoint_hook exits[] = { TRACEPOINT(sched_process_exit) };
static struct hook_set set;
static bool is_attached;

/* They may be attached already. */
int failure_hooks_attach(void)
{
	size_t i;
	int err;

	if (is_attached)
		return 0;
	set.flags = FTRACE_OPS_FL_IPMODIFY;
	for (i = set.is_located ? ARRAY_SIZE(failures) : set.nr; i < ARRAY_SIZE(failures); i++)
		hook_set_add(&set, &failures[i].hook);
	err = attach_tracepoints(exits, ARRAY_SIZE(exits)) ?: hook_set_attach(&set);
	is_attached = true;
	if (err)
		failure_hooks_detach();
	return err;
}

void failure_hooks_detach(void)
{
	if (!is_attached)
		return;
	ftrace_detach(&set.ops);
	detach_tracepoints(exits, ARRAY_SIZE(exits));
	is_attached = false;
}
