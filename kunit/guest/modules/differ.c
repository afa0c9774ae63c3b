// SPDX-License-Identifier: GPL-2.0
/*
 * Compares sdepot_capture() with stack_trace_save() at every allocation, and from
 * timers, NMIs and an ftrace trampoline. Each context has a depot, so that the script
 * can see what was covered and where the stacks end. Some of a task's captures go to further
 * depots from the same calls, so that what capture remembers of a path is often wrong for them.
 */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/stacktrace.h>
#include <sdepot/depot.h>
#include <trace/events/kmem.h>

#include "../../helpers/nmi.h"

#define DEPTH 96

static const char * const names[] = { "task", "softirq", "hardirq", "nmi" };
static struct sdepot *depots[ARRAY_SIZE(names)];
static struct sdepot *skipping, *second, *churning[2];
static atomic_t compared, mismatches;
module_param_named(compared, compared.counter, int, 0400);
module_param_named(mismatches, mismatches.counter, int, 0400);

struct scratch {
	unsigned long ours[DEPTH], theirs[DEPTH];
	bool busy;
};

static DEFINE_PER_CPU(struct scratch[ARRAY_SIZE(names)], scratch);

/* Choose a depot and a skip for a task's capture. */
static struct sdepot *pick_depot(unsigned int *skip)
{
	u32 dice = hash_32(atomic_read(&compared), 8);

	*skip = dice % 8 ? 0 : dice / 8 % 10;
	if (*skip)
		return skipping;
	if (dice % 8 == 1)
		return second;
	return dice % 8 < 6 ? depots[0] : churning[dice / 8 % 16 == 0];
}

static noinline void compare(void)
{
	unsigned int level = in_nmi() ? 3 : in_hardirq() ? 2 : !in_task(), skip = 0, theirs, own;
	struct scratch *s;
	struct sdepot *depot;
	sdepot_id_t id;
	bool counted;
	int ours;

	preempt_disable_notrace();
	s = this_cpu_ptr(&scratch[level]);
	if (s->busy)
		goto out;
	s->busy = true;
	depot = level ? depots[level] : pick_depot(&skip);
	counted = depot == churning[0] || depot == churning[1];
	id = (counted ? sdepot_capture_get : sdepot_capture)(depot, skip, GFP_ATOMIC);
	ours = sdepot_fetch(depot, id, s->ours, DEPTH);
	if (counted)
		sdepot_put(depot, id);
	/*
	 * In an interrupt ours end at its boundary, and so must the kernel's: past it, its unwinder
	 * warns if the interrupt landed in the graph tracer's trampoline.
	 */
	theirs = stack_trace_save(s->theirs, level ? clamp(ours, 1, DEPTH) : DEPTH, skip);

	/* The two calls above return to different places. */
	own = !skip;
	if (id) {
		atomic_inc(&compared);
		if (ours != theirs ||
		    memcmp(s->ours + own, s->theirs + own, (ours - own) * sizeof(long))) {
			if (atomic_inc_return(&mismatches) == 1) {
				stack_trace_print(s->ours, max(ours, 0), 0);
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
	second = sdepot_create("second", NULL);
	churning[0] = sdepot_create("churning", &(struct sdepot_config){ SZ_128K });
	churning[1] = sdepot_create("churning2", &(struct sdepot_config){ SZ_128K });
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
	sdepot_destroy(second);
	sdepot_destroy(churning[0]);
	sdepot_destroy(churning[1]);
}
module_exit(differ_exit);

MODULE_DESCRIPTION("Differential test of sdepot's unwinder");
MODULE_LICENSE("GPL");
