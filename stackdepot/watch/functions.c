// SPDX-License-Identifier: GPL-2.0
/* Events that have no tracepoint, and that a call's arguments tell. ftrace misses none either. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/iommu.h>
#include <linux/iova.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <net/neighbour.h>

#include "../compat.h"
#include "hooks.h"
#include SDEPOT_PAGE_POOL_H

static void freed_kvmalloc(const void *addr)
{
	if (is_vmalloc_addr(addr))
		freed_vmalloc(addr);
	else
		freed_slab(addr);
}

#define FTRACE_HOOK(name)                                                         \
	void name(unsigned long ip, unsigned long parent, struct ftrace_ops *ops, \
		  struct ftrace_regs *regs)

static FTRACE_HOOK(on_free_bulk)
{
	void * const *objects = (void *)sdepot_ftrace_arg(regs, 2);
	size_t i;

	for (i = 0; i < sdepot_ftrace_arg(regs, 1); i++)
		freed_from((void *)sdepot_ftrace_arg(regs, 0), objects[i]);
}

/* It stays if a later cache was merged into it. */
static FTRACE_HOOK(on_cache_destroy)
{
	let_go((void *)sdepot_ftrace_arg(regs, 0));
}

static FTRACE_HOOK(on_vfree)
{
	freed_vmalloc((void *)sdepot_ftrace_arg(regs, 0));
}

/* The driver is done with it, and the kernel can take many seconds to free it. */
static FTRACE_HOOK(on_kvfree_rcu)
{
	freed_kvmalloc((void *)sdepot_kvfree_rcu_object(sdepot_ftrace_arg(regs, 0),
							sdepot_ftrace_arg(regs, 1)));
}

/* A DMA pool takes its block back, or an ACPI node an object that it will keep for good. */
static __maybe_unused FTRACE_HOOK(on_second_taken)
{
	freed_slab((void *)sdepot_ftrace_arg(regs, 1));
}

/* Every splice locks its pipes through these two, and plain reads and writes do not. */
static FTRACE_HOOK(on_pipe_lock)
{
	note_object((void *)sdepot_ftrace_arg(regs, 0), NOTE_PIPE);
}

static FTRACE_HOOK(on_pipe_double_lock)
{
	note_object((void *)sdepot_ftrace_arg(regs, 0), NOTE_PIPE);
	note_object((void *)sdepot_ftrace_arg(regs, 1), NOTE_PIPE);
}

static FTRACE_HOOK(on_pipe_free)
{
	note_object((void *)sdepot_ftrace_arg(regs, 0), NOTE_NONE);
}

/* They are the calling process's from now on. */
static FTRACE_HOOK(on_credentials_given)
{
	const struct cred *cred = (void *)sdepot_ftrace_arg(regs, 0);

	freed_slab(cred);
#ifdef CONFIG_SECURITY
	freed_slab(cred->security);
#endif
}

#ifdef CONFIG_MMU_NOTIFIER
static FTRACE_HOOK(on_unsubscribe)
{
	freed_handle(sdepot_ftrace_arg(regs, 0));
}

static FTRACE_HOOK(on_unsubscribe_later)
{
	freed_handle(sdepot_ftrace_arg(regs, 0) - offsetof(struct mmu_notifier, rcu));
}
#endif

#ifdef CONFIG_IOMMU_DMA
/* Each domain has addresses of its own. */
static unsigned long mapping_of(struct ftrace_regs *regs)
{
	return sdepot_ftrace_arg(regs, 0) * GOLDEN_RATIO_PRIME + sdepot_ftrace_arg(regs, 1);
}

/*
 * A DMA mapping keeps a struct iova, which mostly comes from a cache. One that fails is
 * unmapped too. The owner of any other kind of domain need not unmap at all.
 */
static FTRACE_HOOK(on_map)
{
	if (iommu_is_dma_domain((void *)sdepot_ftrace_arg(regs, 0)))
		took_handle(mapping_of(regs), sizeof(struct iova), ip);
}

static FTRACE_HOOK(on_unmap)
{
	freed_handle(mapping_of(regs));
}
#endif

#ifdef CONFIG_UNWINDER_ORC
static FTRACE_HOOK(on_module_lookup)
{
	exit_note_lookup((void *)sdepot_ftrace_arg(regs, 0), sdepot_ftrace_arg(regs, 1));
}
#endif

static __maybe_unused FTRACE_HOOK(on_skb_cached)
{
	packet_freed((void *)sdepot_ftrace_arg(regs, 0));
}

/* The packet may have to wait for its next hop's address. */
static __maybe_unused FTRACE_HOOK(on_neighbour_sought)
{
	const struct neighbour *neighbour = (void *)sdepot_ftrace_arg(regs, 0);

	packet_given((void *)sdepot_ftrace_arg(regs, 1), neighbour->dev, NULL);
}

static __maybe_unused FTRACE_HOOK(on_fragment_queued)
{
	packet_given((void *)sdepot_ftrace_arg(regs, 1), NULL, NULL);
}

static __maybe_unused FTRACE_HOOK(on_datagram_queued)
{
	packet_given((void *)sdepot_ftrace_arg(regs, 1), NULL, (void *)sdepot_ftrace_arg(regs, 0));
}

/* It stays until its last page is back, and any that never will be is a leak by itself. */
static __maybe_unused FTRACE_HOOK(on_pool_destroy)
{
	const struct page_pool *pool = (void *)sdepot_ftrace_arg(regs, 0);

	if (!pool || refcount_read(&pool->user_cnt) != 1)
		return;
	freed_slab(pool);
	freed_kvmalloc(pool->ring.queue);
#ifdef CONFIG_PAGE_POOL_STATS
	freed_percpu(pool->recycle_stats);
#endif
}

static struct function_hook {
	const char *name;
	ftrace_func_t func;
	struct ftrace_ops ops;
} functions[] = {
	{ "kmem_cache_free_bulk", on_free_bulk },
	{ "kmem_cache_destroy", on_cache_destroy },
	{ "kvfree_call_rcu", on_kvfree_rcu },
	{ "vfree", on_vfree },
	{ "vfree_atomic", on_vfree },
	{ "commit_creds", on_credentials_given },
	{ "pipe_lock", on_pipe_lock },
	{ "pipe_double_lock", on_pipe_double_lock },
	{ "free_pipe_info", on_pipe_free },
#ifdef CONFIG_UNWINDER_ORC
	{ "find_module_all", on_module_lookup },
#endif
#ifdef CONFIG_MMU_NOTIFIER
	{ "mmu_notifier_unregister", on_unsubscribe },
	{ "mmu_interval_notifier_remove", on_unsubscribe },
	{ "mmu_notifier_free_rcu", on_unsubscribe_later },
#endif
#ifdef CONFIG_IOMMU_DMA
	{ SDEPOT_ATOMIC("iommu_map"), on_map },
	{ SDEPOT_ATOMIC("iommu_map_sg"), on_map },
	{ "__iommu_unmap", on_unmap },
#endif
#ifdef CONFIG_HAS_DMA
	{ "dma_pool_free", on_second_taken },
#endif
#ifdef CONFIG_ACPI
	{ "acpi_ns_attach_object", on_second_taken },
#endif
#ifdef CONFIG_NET
	{ SDEPOT_NAPI_KFREE_SKB, on_skb_cached },
	{ "napi_skb_free_stolen_head", on_skb_cached },
	{ "skb_attempt_defer_free", on_skb_cached },
	{ "__neigh_event_send", on_neighbour_sought },
	{ "__sock_queue_rcv_skb", on_datagram_queued },
#endif
#ifdef CONFIG_INET
	{ "__udp_enqueue_schedule_skb", on_datagram_queued },
	{ "inet_frag_queue_insert", on_fragment_queued },
#endif
#ifdef CONFIG_PAGE_POOL
	{ "page_pool_destroy", on_pool_destroy },
#endif
};

static int attach_function(struct function_hook *hook)
{
	char name[32];
	int err;

	hook->ops = (struct ftrace_ops){
		.func = hook->func,
		/* Or the sysctl ftrace_enabled could switch us off unnoticed. */
		.flags = SDEPOT_FTRACE_ARGS | FTRACE_OPS_FL_PERMANENT,
	};
	err = ftrace_set_filter(&hook->ops, name, strscpy(name, hook->name, sizeof(name)), 1) ?:
	      register_ftrace_function(&hook->ops);
	if (err)
		pr_err("cannot attach to the function %s: %pe\n", hook->name, ERR_PTR(err));
	return err;
}

/* However far its attaching got. */
void detach_ftrace(struct ftrace_ops *ops)
{
	if (ops->flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
	*ops = (struct ftrace_ops){};
}

int functions_attach(void)
{
	int err = 0;
	size_t i;

	for (i = 0; !err && i < ARRAY_SIZE(functions); i++)
		err = attach_function(&functions[i]);
	return err;
}

void functions_detach(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(functions); i++)
		detach_ftrace(&functions[i].ops);
}
