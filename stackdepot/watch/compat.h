/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels for the watcher. ../features.list has the tests. */
#ifndef _SDEPOT_WATCH_COMPAT_H
#define _SDEPOT_WATCH_COMPAT_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "../compat.h"
#include "../modules.h"

static inline unsigned long module_exit_function(const struct module *mod)
{
#ifdef CONFIG_MODULE_UNLOAD
	return (unsigned long)mod->exit;
#else
	return 0;
#endif
}

/* Where ftrace patches a function, given the module's note of it. */
static inline unsigned long module_ftrace_site(unsigned long noted)
{
#ifdef CONFIG_ARM64
	const u32 bti_c = 0xd503245f;

	/* The note can be of a literal before the function, and a BTI can come before the site. */
	if (IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS)) {
		noted += 2 * AARCH64_INSN_SIZE;
		noted += le32_to_cpup((const __le32 *)noted) == bti_c ? AARCH64_INSN_SIZE : 0;
	}
	noted += AARCH64_INSN_SIZE;
#endif
	return noted;
}

/* The stack pointer of a task that is not running, or the low end of its stack. */
static inline unsigned long task_saved_sp(const struct task_struct *task)
{
#if defined(CONFIG_X86)
	return READ_ONCE(task->thread.sp);
#elif defined(CONFIG_ARM64)
	return READ_ONCE(task->thread.cpu_context.sp);
#else
	return (unsigned long)task->stack;
#endif
}

/* HOOK_FTRACE_FLAGS asks ftrace for the registers that the three macros after it use. */
#if defined(SDEPOT_HAS_FTRACE_ARGUMENTS) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define HOOK_FTRACE_FLAGS		0
#define hook_argument(fregs, n)		ftrace_regs_get_argument(fregs, n)
#define hook_stack_pointer(fregs)	ftrace_regs_get_stack_pointer(fregs)
#define hook_jump(fregs, ip)		ftrace_regs_set_instruction_pointer(fregs, ip)
#else
#define HOOK_FTRACE_FLAGS		FTRACE_OPS_FL_SAVE_REGS
#define hook_argument(fregs, n)		regs_get_kernel_argument(ftrace_get_regs(fregs), n)
#define hook_stack_pointer(fregs)	kernel_stack_pointer(ftrace_get_regs(fregs))
#define hook_jump(fregs, ip)		instruction_pointer_set(ftrace_get_regs(fregs), ip)
#endif

#ifndef SDEPOT_HAS_ARCH_FTRACE_REGS
#define arch_ftrace_regs(fregs)		(fregs)
#endif

/* Each kretprobe_instance that the current task has yet to return through, innermost first. */
#ifdef CONFIG_KRETPROBE_ON_RETHOOK
#define current_return_hooks()		(current->rethooks.first)
#define return_hook_at(link)		container_of(link, struct kretprobe_instance, node.llist)
#define return_hook_is(hook, probe)	((hook)->node.rethook == (probe)->rh)
#else
#define current_return_hooks()		(current->kretprobe_instances.first)
#define return_hook_at(link)		container_of(link, struct kretprobe_instance, llist)
#define return_hook_is(hook, probe)	((hook)->rph == (probe)->rph)
#endif

#ifdef SDEPOT_HAS_CONSUME_SKB_LOCATION
#define CONSUME_SKB_ARGS		struct sk_buff *skb, void *location
#else
#define CONSUME_SKB_ARGS		struct sk_buff *skb
#endif

/* What follows the size among the arguments of kmalloc() and its relatives. */
#ifdef CONFIG_KMALLOC_PARTITION_CACHES
#define KMALLOC_TOKEN			, kmalloc_token_t, token
#else
#define KMALLOC_TOKEN
#endif

/* Allocation profiling renames the allocators. */
#ifdef alloc_hooks
#define NOPROF(name)			name "_noprof"
#else
#define NOPROF(name)			name
#endif

#ifdef SDEPOT_HAS_FILE_REF
#define FILE_COUNT			f_ref
#else
#define FILE_COUNT			f_count
#endif

#ifndef SDEPOT_HAS_SHMEM_VMA_FLAGS
#undef EMPTY_VMA_FLAGS
#define EMPTY_VMA_FLAGS			0
#endif

#ifndef SDEPOT_HAS_PAGE_BULK_ARRAY
#define alloc_pages_bulk_array		alloc_pages_bulk
#endif

#ifndef SLAB_NO_MERGE
#define SLAB_NO_MERGE			SLAB_NOLEAKTRACE
#endif

#ifndef SDEPOT_HAS_PAGE_UNACCEPTED
#define PageUnaccepted(page)		false
#endif

#ifndef SDEPOT_HAS_PAGE_LARGE_KMALLOC
#define PageLargeKmalloc(page)		false
#endif

/* How many fragments of a page pool share one reference to @page, or 0 if it is in no pool. */
static inline long page_pool_fragments(struct page *page)
{
#ifdef SDEPOT_HAS_PAGE_POOL_TEST
	bool pooled = page_pool_page_is_pp(page);
#else
	bool pooled = (page->pp_magic & ~3UL) == PP_SIGNATURE;
#endif
#ifdef SDEPOT_HAS_PP_REF_COUNT
	return pooled ? atomic_long_read(&page->pp_ref_count) : 0;
#else
	return pooled ? atomic_long_read(&page->pp_frag_count) : 0;
#endif
}

#ifdef SDEPOT_HAS_ICSK_RETRANSMIT_TIMER
#define retransmit_timer_pending(icsk)	timer_pending(&(icsk)->icsk_retransmit_timer)
#else
#define retransmit_timer_pending(icsk)	0
#endif

#ifdef SDEPOT_HAS_ICSK_KEEPALIVE_TIMER
#define keepalive_timer_pending(icsk)	timer_pending(&(icsk)->icsk_keepalive_timer)
#else
#define keepalive_timer_pending(icsk)	0
#endif

#endif /* _SDEPOT_WATCH_COMPAT_H */
