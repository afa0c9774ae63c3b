// SPDX-License-Identifier: GPL-2.0
/*
 * Return probes, for the allocators that have no tracepoint.
 *
 * The kernel skips a probe that interrupts another. On a busy machine that is mostly
 * someone else's call, which must not spoil a verdict. So ftrace, which skips nothing,
 * counts each watch's calls up, and the probe counts them down again.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/skbuff.h>

#include "../compat.h"
#include "watch.h"

#define MAX_ACTIVE	256	/* calls of one function under way, with a watched stack */
#define MAX_PREFILLED	512

struct call {
	unsigned long args[6];
	DECLARE_BITMAP(prefilled, MAX_PREFILLED);
};

static int save_args(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (void *)instance->data;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(call->args); i++)
		call->args[i] = regs_get_kernel_argument(regs, i);
	return 0;
}

/* Returning 1 declines the return. No stack unwinds through a hook over the graph tracer's. */
static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !sdepot_graph_traced() && count_unprobed(-1) ? save_args(instance, regs) : 1;
}

static void expect_call(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	count_unprobed(1);
}

static int vmalloc_returns(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (void *)instance->data;

	took_vmalloc((void *)regs_return_value(regs), call->args[0]);
	return 0;
}

static int slab_bulk_returns(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (void *)instance->data;
	void * const *objects = (void *)call->args[3];
	int nr = regs_return_value(regs);

	while (nr-- > 0)
		took_slab(objects[nr], kmem_cache_size((void *)call->args[0]));
	return 0;
}

/* It fills only the empty places of an array. */
static int on_pages_bulk(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (void *)instance->data;
	struct page * const *array;
	int i;

	if (on_call(instance, regs))
		return 1;
	array = (void *)call->args[5];
	for (i = 0; array && i < min_t(int, call->args[3], MAX_PREFILLED); i++)
		__assign_bit(i, call->prefilled, array[i]);
	return 0;
}

static int pages_bulk_returns(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (void *)instance->data;
	struct list_head *list = (void *)call->args[4];
	struct page * const *array = (void *)call->args[5];
	unsigned long nr = regs_return_value(regs), i;

	for (i = 0; i < nr; i++) {
		const struct page *page;

		if (array && i < MAX_PREFILLED && test_bit(i, call->prefilled))
			continue;
		if (!array)
			list = list->next;
		page = array ? array[i] : list_entry(list, struct page, lru);
		/* When it falls back to the plain allocator, that is traced too. */
		freed_pages(page, 0);
		took_pages(page, 0);
	}
	return 0;
}

/* A head from NAPI's cache, which may have come there by a bulk call that we saw. */
static int napi_head_returns(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const void *skb = (void *)regs_return_value(regs);

	freed_slab(skb);
	took_slab(skb, sizeof(struct sk_buff));
	note_object(skb, NOTE_MADE);
	return 0;
}

static int block_returns(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (void *)instance->data;

	took_dma((void *)regs_return_value(regs), sdepot_dma_block_size((void *)call->args[0]));
	return 0;
}

/* It keeps a process's mm_struct, and so has no size: that is not the subscriber's alone. */
static __maybe_unused int subscription_returns(struct kretprobe_instance *instance,
					       struct pt_regs *regs)
{
	const struct call *call = (void *)instance->data;

	if (call->args[0] && !(int)regs_return_value(regs))
		took_handle(call->args[0], 0, 0);
	return 0;
}

/* One that moves is traced, as an allocation and a free. */
static int realloc_returns(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (void *)instance->data;

	if (call->args[0] && regs_return_value(regs) == call->args[0])
		resized((void *)call->args[0], call->args[1]);
	return 0;
}

static const struct probe {
	const char *name;
	kretprobe_handler_t on_call, on_return;
	bool optional;	/* not every kernel has it as a function */
} probes[] = {
	{ SDEPOT_NOPROF("__vmalloc_node_range"), on_call, vmalloc_returns },
	{ SDEPOT_NOPROF("kmem_cache_alloc_bulk"), on_call, slab_bulk_returns },
	{ SDEPOT_ALLOC_PAGES_BULK, on_pages_bulk, pages_bulk_returns },
	{ "napi_skb_cache_get", on_call, napi_head_returns, !IS_ENABLED(CONFIG_NET) },
	{ "dma_pool_alloc", on_call, block_returns, !IS_ENABLED(CONFIG_HAS_DMA) },
#ifdef CONFIG_MMU_NOTIFIER
	{ "__mmu_notifier_register", on_call, subscription_returns },
	{ "mmu_interval_notifier_insert", on_call, subscription_returns },
	{ "mmu_interval_notifier_insert_locked", on_call, subscription_returns },
#endif
	/* Anyone may resize a watched allocation. A miss can leave a size stale, but no verdict. */
	{ SDEPOT_NOPROF("krealloc"), save_args, realloc_returns },
	{ SDEPOT_NOPROF("vrealloc"), save_args, realloc_returns, true },
};

static struct kretprobe kretprobes[ARRAY_SIZE(probes)], *attached[ARRAY_SIZE(probes)];
static unsigned int nr_attached;
static struct ftrace_ops counter;

static int attach(const struct probe *probe, struct kretprobe *kretprobe)
{
	char name[48];
	int err;

	*kretprobe = (struct kretprobe){
		.kp.symbol_name = probe->name,
		.entry_handler = probe->on_call,
		.handler = probe->on_return,
		.data_size = sizeof(struct call),
		.maxactive = max_t(int, MAX_ACTIVE, 2 * num_possible_cpus()),
	};
	err = register_kretprobe(kretprobe);
	if (err)
		return probe->optional ? 0 : err;
	attached[nr_attached++] = kretprobe;
	if (probe->on_call == save_args)
		return 0;
	return ftrace_set_filter(&counter, name, strscpy(name, probe->name, sizeof(name)), 0);
}

int probes_attach(void)
{
	size_t i;

	counter = (struct ftrace_ops){ .func = expect_call, .flags = FTRACE_OPS_FL_PERMANENT };
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		int err = attach(&probes[i], &kretprobes[i]);

		if (err) {
			pr_err("cannot probe %s: %pe\n", probes[i].name, ERR_PTR(err));
			return err;
		}
	}
	return register_ftrace_function(&counter);
}

void probes_detach(void)
{
	detach_ftrace(&counter);
	unregister_kretprobes(attached, nr_attached);
	nr_attached = 0;
}
