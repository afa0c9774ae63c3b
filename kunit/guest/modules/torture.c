// SPDX-License-Identifier: GPL-2.0
/*
 * Every call from every context at once, half of them on one bucket, in rounds that
 * each create and destroy a depot. Loading fails if any id was wrong.
 */
#define pr_fmt(fmt) "# torture: " fmt

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <sdepot/ledger.h>

#include "../../helpers/nmi.h"
#include "../../helpers/stacks.h"

#define NR_THREADS	4
#define NR_HELD		256
#define NR_COLLIDING	300

static unsigned int seconds = 10;
module_param(seconds, uint, 0);
static bool reclaim = true;
module_param(reclaim, bool, 0);

static struct sdepot __rcu *target;
static struct sdepot_ledger *ledger;
static atomic_t recorded[NR_HELD];	/* keys, which whoever swaps one out must release */
static atomic_t ticket, records, wrong, calls[4];
static const char *first_wrong;
static atomic_t held[NR_HELD];	/* ids, each with a reference that whoever swaps it out must put */

static void expect(bool ok, const char *what)
{
	if (!ok && atomic_inc_return(&wrong) == 1)
		first_wrong = what;
}

static void swap_record(u32 place, u32 key, gfp_t gfp)
{
	if (key)
		atomic_inc(&records);
	sdepot_record(ledger, (void *)(key * 32UL), 3, gfp);
	sdepot_release(ledger, (void *)(atomic_xchg(&recorded[place], key) * 32UL));
}

static void audit_ledger(void)
{
	struct sdepot_ledger_stats stats;
	u32 i;

	for (i = 0; i < NR_HELD; i++)
		swap_record(i, 0, GFP_KERNEL);
	sdepot_ledger_read_stats(ledger, &stats);
	expect(stats.total.bytes == 3 * atomic_read(&records), "the ledger's total is wrong");
	expect(!stats.live[SDEPOT_DIRECT].allocs, "the ledger missed a release");
	expect(!(stats.lost + stats.bad_releases + stats.replaced), "the ledger lost a record");
	sdepot_ledger_destroy(ledger);
}

static void one_call(struct sdepot *depot, gfp_t gfp)
{
	u32 n = atomic_inc_return_relaxed(&ticket), dice = hash_32(n, 16);
	/* Callers at about the same time want the same new stack. */
	struct test_stack stack = dice & 1 ? colliding_stack(depot, n / 8 % NR_COLLIDING) :
					     nth_stack(n / 2);
	bool plain = !(dice & 0x3e);
	char text[32];
	sdepot_id_t id;

	atomic_inc(&calls[in_nmi() ? 3 : in_hardirq() ? 2 : !in_task()]);
	if (!(dice & 0x1c00))
		swap_record(n % NR_HELD, n, gfp);
	if (!(dice & 0x3c0)) {
		id = sdepot_capture_get(depot, 0, gfp);
		expect(!id || sdepot_snprint(depot, id, text, sizeof(text)) > 0,
		       "capture is unreadable");
		sdepot_put(depot, id);
		return;
	}
	id = plain ? save_stack(depot, stack, gfp) : get_stack(depot, stack, gfp);
	expect(id || !gfpflags_allow_blocking(gfp), "a save that could wait failed");
	expect(!id || id_names(depot, id, stack), "an id names other frames");
	if (plain)
		return;

	id = atomic_xchg(&held[dice % NR_HELD], id);
	expect(!id || sdepot_uses(depot, id) > 0, "a referenced stack has gone");
	sdepot_put(depot, id);
}

static void in_interrupt_context(void)
{
	struct sdepot *depot;

	rcu_read_lock();
	depot = rcu_dereference(target);
	if (depot)
		one_call(depot, GFP_ATOMIC);
	rcu_read_unlock();
}

static void on_irq_work(struct irq_work *work)
{
	in_interrupt_context();
}

static void on_tasklet(struct tasklet_struct *tasklet)
{
	in_interrupt_context();
}

static struct irq_work hardirq = IRQ_WORK_INIT_HARD(on_irq_work);
static DECLARE_TASKLET(softirq, on_tasklet);

static int tormentor(void *depot)
{
	static DEFINE_RAW_SPINLOCK(lock);
	u32 n;

	for (n = 1; !kthread_should_stop(); n++, cond_resched()) {
		one_call(depot, GFP_KERNEL);
		if (!(n % 3))
			test_nmi_send((raw_smp_processor_id() + 1) % num_online_cpus());
		if (!(n % 5)) {
			raw_spin_lock_irq(&lock);
			one_call(depot, GFP_NOWAIT);
			raw_spin_unlock_irq(&lock);
		}
		if (!(n % 7))
			irq_work_queue(&hardirq);
		if (!(n % 11)) {
			local_bh_disable();
			tasklet_schedule(&softirq);
			local_bh_enable();
		}
		if (!(n % 1500))
			sdepot_pack(depot);
	}
	return 0;
}

/* With all quiet, each stack must be found again, but for the counted duplicates. */
static void audit(struct sdepot *depot)
{
	unsigned int elsewhere = 0, i;
	struct test_stack stack;
	struct sdepot_iter iter;
	sdepot_id_t id, again;

	for (i = 0; i < NR_HELD; i++)
		sdepot_put(depot, atomic_xchg(&held[i], 0));
	sdepot_for_each(id, &iter, depot) {
		int refs = sdepot_uses(depot, id);

		expect(refs <= 0 || refs == SDEPOT_FOR_GOOD, "a reference was not dropped");
		if (sdepot_hold(depot, id))
			continue;
		stack.nr = sdepot_fetch(depot, id, stack.frames, TEST_DEPTH);
		if (stack.frames[0] < SZ_2M) {
			again = get_stack(depot, stack, GFP_KERNEL);
			elsewhere += again != id;
			sdepot_put(depot, again);
		}
		sdepot_put(depot, id);
		cond_resched();
	}
	expect(elsewhere <= stats_of(depot).duplicates, "equal stacks have different ids");
	expect(!stats_of(depot).extra_puts, "a reference was lost");
}

static struct sdepot_stats one_round(size_t max_bytes)
{
	struct sdepot *depot = sdepot_create("torture", &(struct sdepot_config){ max_bytes });
	struct task_struct *threads[NR_THREADS];
	u32 start = atomic_read(&ticket), i;
	struct sdepot_stats stats;

	rcu_assign_pointer(target, depot);
	for (i = 0; i < NR_THREADS; i++)
		threads[i] = kthread_run(tormentor, depot, "torture");
	/* By calls and not by time, so that the plain saves fit the budget on any machine. */
	while (atomic_read(&ticket) - start < 15000)
		msleep(20);
	for (i = 0; i < NR_THREADS; i++)
		kthread_stop(threads[i]);
	RCU_INIT_POINTER(target, NULL);
	synchronize_rcu();

	audit(depot);
	stats = stats_of(depot);
	expect(stats.bytes <= stats.max_bytes, "the budget was exceeded");
	sdepot_destroy(depot);
	return stats;
}

static int __init torture_init(void)
{
	unsigned long end = jiffies + seconds * HZ;
	u64 duplicates = 0, reclaimed = 0;
	unsigned int round, level;

	if (!test_nmi_start(in_interrupt_context))
		return -ENODEV;
	ledger = sdepot_ledger_create("torture.ledger", NULL);
	for (round = 0; !atomic_read(&wrong) && (round < 2 || time_before(jiffies, end)); round++) {
		struct sdepot_stats stats = one_round(reclaim && !(round % 2) ? SZ_256K : 0);

		duplicates += stats.duplicates;
		reclaimed += stats.reclaimed;
	}
	irq_work_sync(&hardirq);
	tasklet_kill(&softirq);
	test_nmi_stop();
	audit_ledger();

	for (level = 0; level < ARRAY_SIZE(calls); level++)
		expect(atomic_read(&calls[level]), "a context was not reached");
	expect(duplicates, "no NMI landed on the holder of its bucket");
	expect(reclaimed || !reclaim, "nothing was reclaimed");
	pr_err("%u rounds; %d task, %d softirq, %d hardirq and %d NMI calls; %llu duplicates, %llu reclaimed\n",
	       round, atomic_read(&calls[0]), atomic_read(&calls[1]), atomic_read(&calls[2]),
	       atomic_read(&calls[3]), duplicates, reclaimed);
	if (first_wrong)
		pr_err("BUG: %s\n", first_wrong);
	return first_wrong ? -EIO : 0;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test for sdepot");
MODULE_LICENSE("GPL");
