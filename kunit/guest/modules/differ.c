// SPDX-License-Identifier: GPL-2.0
/*
 * Compares sdepot_capture() with stack_trace_save() at every allocation, and from
 * timers, NMIs and an ftrace trampoline. Each context has a depot, so that the script
 * can see what was covered and where the stacks end.
 */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <sdepot/depot.h>
#include <trace/events/kmem.h>

#include "../../helpers/nmi.h"

#define DEPTH 96

static const char * const names[] = { "task", "softirq", "hardirq", "nmi" };
static struct sdepot *depots[ARRAY_SIZE(names)];
static struct sdepot *skipping;
static atomic_t compared, mismatches;
module_param_named(compared, compared.counter, int, 0400);
module_param_named(mismatches, mismatches.counter, int, 0400);

struct scratch {
	unsigned long ours[DEPTH], theirs[DEPTH];
	bool busy;
};

static DEFINE_PER_CPU(struct scratch[ARRAY_SIZE(names)], scratch);

static noinline void compare(void)
{
	unsigned int level = in_nmi() ? 3 : in_hardirq() ? 2 : !in_task(), skip, theirs, own;
	struct scratch *s;
	struct sdepot *depot;
	int ours;

	preempt_disable_notrace();
	s = this_cpu_ptr(&scratch[level]);
	if (s->busy)
		goto out;
	s->busy = true;
	skip = !level && atomic_read(&compared) % 8 == 7 ? atomic_read(&compared) % 5 : 0;
	depot = skip ? skipping : depots[level];
	ours = sdepot_fetch(depot, sdepot_capture(depot, skip, GFP_ATOMIC), s->ours, DEPTH);
	/*
	 * In an interrupt ours end at its boundary, and so must the kernel's: past it, its unwinder
	 * warns if the interrupt landed in the graph tracer's trampoline.
	 */
	theirs = stack_trace_save(s->theirs, level ? clamp(ours, 1, DEPTH) : DEPTH, skip);

	/* The two calls above return to different places. */
	own = !skip;
	if (ours > 0) {
		atomic_inc(&compared);
		if (ours != theirs ||
		    memcmp(s->ours + own, s->theirs + own, (ours - own) * sizeof(long))) {
			if (atomic_inc_return(&mismatches) == 1) {
				stack_trace_print(s->ours, ours, 0);
				stack_trace_print(s->theirs, theirs, 4);
			}
		}
	}
	s->busy = false;
out:
	preempt_enable_notrace();
}

static noinline void realigned(void)
{
	char wide[64] __aligned(64);

	barrier_data(wide);
	compare();
	barrier_data(wide);
}

/* With a frame of unknown size too, the compiler keeps the old stack pointer in memory. */
static noinline void realigned_twice(size_t size, int b, int c, int d, int e, int f, int on_stack)
{
	char wide[64] __aligned(64), *more = __builtin_alloca(size);

	barrier_data(wide);
	barrier_data(more + on_stack);
	realigned();
	barrier_data(wide);
}

static void on_kmalloc(void *data, unsigned long site, const void *ptr, size_t asked, size_t got,
		       gfp_t gfp, int node)
{
	if (asked % 16)
		realigned_twice(asked % 128, 0, 0, 0, 0, 0, node);
	else
		realigned();
}

static void on_cache_alloc(void *data, unsigned long site, const void *ptr,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	compare();
}

static void on_cache_free(void *data, unsigned long site, const void *ptr,
			  const struct kmem_cache *cache)
{
	compare();
}

static void on_kfree(void *data, unsigned long site, const void *ptr)
{
	compare();
}

static void on_function(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	compare();
}

static void on_irq_work(struct irq_work *work)
{
	compare();
}

static struct irq_work hardirq = IRQ_WORK_INIT_HARD(on_irq_work);
static struct ftrace_ops ops = { .func = on_function };
static struct task_struct *pest;

static int pester(void *unused)
{
	unsigned int n;

	for (n = 0; !kthread_should_stop(); n++) {
		irq_work_queue(&hardirq);
		test_nmi_send(n % num_online_cpus());
		usleep_range(500, 1000);
	}
	return 0;
}

static int __init differ_init(void)
{
	/* The helper that the test's BPF programs call. */
	char helper[] = "bpf_user_rnd_u32";
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		depots[i] = sdepot_create(names[i], NULL);
	skipping = sdepot_create("skipping", NULL);
	if (!ftrace_set_filter(&ops, helper, strlen(helper), 1))
		WARN_ON(register_ftrace_function(&ops));
	WARN_ON(register_trace_kmalloc(on_kmalloc, NULL) || register_trace_kfree(on_kfree, NULL) ||
		register_trace_kmem_cache_alloc(on_cache_alloc, NULL) ||
		register_trace_kmem_cache_free(on_cache_free, NULL) || !test_nmi_start(compare));
	pest = kthread_run(pester, NULL, "pester");
	return 0;
}
module_init(differ_init);

static void __exit differ_exit(void)
{
	size_t i;

	kthread_stop(pest);
	irq_work_sync(&hardirq);
	msleep(20);
	test_nmi_stop();
	unregister_trace_kmalloc(on_kmalloc, NULL);
	unregister_trace_kfree(on_kfree, NULL);
	unregister_trace_kmem_cache_alloc(on_cache_alloc, NULL);
	unregister_trace_kmem_cache_free(on_cache_free, NULL);
	tracepoint_synchronize_unregister();
	if (ops.flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
	for (i = 0; i < ARRAY_SIZE(names); i++)
		sdepot_destroy(depots[i]);
	sdepot_destroy(skipping);
}
module_exit(differ_exit);

MODULE_DESCRIPTION("Differential test of sdepot's unwinder");
MODULE_LICENSE("GPL");
