/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernel versions, each given the form of the newest. */
#ifndef _SDEPOT_COMPAT_H
#define _SDEPOT_COMPAT_H

#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <linux/version.h>

#define SDEPOT_BEFORE(major, minor) (KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

#if SDEPOT_BEFORE(6, 6)
#define SDEPOT_PAGE_POOL_H "net/page_pool.h"
#else
#define SDEPOT_PAGE_POOL_H "net/page_pool/helpers.h"
#endif

/* The new shrinker, or NULL. */
static inline struct shrinker *sdepot_shrinker_register(const struct shrinker *ops)
{
#if SDEPOT_BEFORE(6, 7)
	struct shrinker *shrinker = kmemdup(ops, sizeof(*ops), GFP_KERNEL);

	if (shrinker && register_shrinker(shrinker, KBUILD_MODNAME)) {
		kfree(shrinker);
		return NULL;
	}
#else
	struct shrinker *shrinker = shrinker_alloc(0, KBUILD_MODNAME);

	if (shrinker) {
		shrinker->count_objects = ops->count_objects;
		shrinker->scan_objects = ops->scan_objects;
		shrinker->seeks = ops->seeks;
		shrinker_register(shrinker);
	}
#endif
	return shrinker;
}

#if SDEPOT_BEFORE(6, 7)
static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

/* Its start, and in @size its size. */
static inline void *sdepot_module_text(const struct module *mod, bool init, unsigned long *size)
{
#if SDEPOT_BEFORE(6, 4)
	*size = (init ? mod->init_layout : mod->core_layout).text_size;
	return (init ? mod->init_layout : mod->core_layout).base;
#else
	*size = mod->mem[init ? MOD_INIT_TEXT : MOD_TEXT].size;
	return mod->mem[init ? MOD_INIT_TEXT : MOD_TEXT].base;
#endif
}

static inline unsigned long sdepot_module_exit(const struct module *mod)
{
#ifdef CONFIG_MODULE_UNLOAD
	return (unsigned long)mod->exit;
#else
	return 0;
#endif
}

#if SDEPOT_BEFORE(6, 2) || !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define SDEPOT_FTRACE_ARGS		FTRACE_OPS_FL_SAVE_REGS
#define sdepot_ftrace_arg(fregs, n)	regs_get_kernel_argument(ftrace_get_regs(fregs), n)
#else
#define SDEPOT_FTRACE_ARGS		0
#define sdepot_ftrace_arg(fregs, n)	ftrace_regs_get_argument(fregs, n)
#endif

/* Whether the graph tracer has replaced a return address on the current stack. */
static inline bool sdepot_graph_traced(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	/* Another CPU may be giving us a return stack, which is empty as yet. */
	return data_race(current->ret_stack && current->curr_ret_depth >= 0);
#else
	return false;
#endif
}

/* The object that kvfree_call_rcu() was given. The second argument used to be an offset. */
static inline unsigned long sdepot_kvfree_rcu_object(unsigned long head, unsigned long second)
{
	return SDEPOT_BEFORE(6, 3) && head ? head - second : second;
}

/* Allocators got this suffix in 6.10, and some lost a prefix. */
#if SDEPOT_BEFORE(6, 10)
#define SDEPOT_NOPROF(name)		name
#define SDEPOT_ALLOC_PAGES_BULK		"__alloc_pages_bulk"
#else
#define SDEPOT_NOPROF(name)		name "_noprof"
#define SDEPOT_ALLOC_PAGES_BULK		"alloc_pages_bulk_noprof"
#endif

/* The IOMMU's calls had twins for atomic context, before they took gfp flags. */
#if SDEPOT_BEFORE(6, 3)
#define SDEPOT_ATOMIC(name)		name "_atomic"
#else
#define SDEPOT_ATOMIC(name)		name
#endif

#if SDEPOT_BEFORE(6, 4)
#define SDEPOT_NAPI_KFREE_SKB		"__kfree_skb_defer"
#else
#define SDEPOT_NAPI_KFREE_SKB		"__napi_kfree_skb"
#endif

#if SDEPOT_BEFORE(6, 8)
#define pp_ref_count			pp_frag_count
#endif

/* struct dma_pool is private to mm/dmapool.c. This is how it begins. */
static inline size_t sdepot_dma_block_size(const void *pool)
{
	const struct {
		struct list_head pages;
		spinlock_t lock;	/* never taken here */
#if SDEPOT_BEFORE(6, 4)
		size_t size;
#else
		unsigned long others[5];
		unsigned int size;
#endif
	} *start = pool;

	return start->size;
}

/* They lie in a row, and stable updates have changed their names and their number. */
#define sdepot_icsk_timers_end(icsk)	((const struct timer_list *)&(icsk)->icsk_rto)
#define sdepot_icsk_timers(icsk)	(sdepot_icsk_timers_end(icsk) -				\
	((const void *)&(icsk)->icsk_rto - (const void *)&(icsk)->icsk_bind_hash) /		\
	sizeof(struct timer_list))

#if SDEPOT_BEFORE(6, 3)
#define SDEPOT_CONSUME_SKB_ARGS		struct sk_buff *skb
#else
#define SDEPOT_CONSUME_SKB_ARGS		struct sk_buff *skb, void *location
#endif

#if SDEPOT_BEFORE(6, 13)
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *), clockid_t clock,
				 enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#if SDEPOT_BEFORE(6, 16)
#define SDEPOT_PROCESS_EXIT_ARGS	struct task_struct *task
#else
#define SDEPOT_PROCESS_EXIT_ARGS	struct task_struct *task, bool group_dead
#endif

/* 0 frames where the kernel does not export the means. */
static inline unsigned int sdepot_stack_of_task(struct task_struct *task, unsigned long *frames,
						unsigned int max)
{
#if SDEPOT_BEFORE(6, 7)
	return 0;
#else
	return stack_trace_save_tsk(task, frames, max, 0);
#endif
}

/* The hooks were checked against the allocators of these kernels. Later ones have others. */
#define SDEPOT_KNOWN_ALLOCATORS		SDEPOT_BEFORE(6, 13)

#endif /* _SDEPOT_COMPAT_H */
