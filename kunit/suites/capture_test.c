// SPDX-License-Identifier: GPL-2.0
/* Capture gives the kernel's frames, and ends at the interrupt boundary. */
#include <linux/interrupt.h>
#include <linux/stacktrace.h>

#include "../helpers/fixture.h"
#include "../helpers/nmi.h"

#define ROOM 300

/* Call @fn beneath @depth frames that spell @path, so that each path is another stack. */
static noinline void descend(unsigned int depth, unsigned long path, void (*fn)(void))
{
	if (!depth) {
		fn();
		asm volatile("nop");
	} else if (path & 1) {
		descend(depth - 1, path >> 1, fn);
		asm volatile("nop; nop");
	} else {
		descend(depth - 1, path >> 1, fn);
		asm volatile("nop; nop; nop");
	}
}

static struct {
	struct sdepot *depot;
	unsigned int skip;
	sdepot_id_t id;
	unsigned long caller;
	unsigned long theirs[ROOM];
	unsigned int nr;
	atomic_t interrupts;
} probe;

static noinline void capture_both_ways(void)
{
	probe.caller = _RET_IP_;
	probe.id = sdepot_capture(probe.depot, probe.skip, GFP_KERNEL);
	probe.nr = stack_trace_save(probe.theirs, ROOM, 0);
}

static void frame_0_is_in_the_caller(struct kunit *test)
{
	char text[64];

	probe.depot = test_depot(test, 0);
	probe.skip = 0;
	capture_both_ways();
	KUNIT_EXPECT_GT(test, sdepot_snprint(probe.depot, probe.id, text, sizeof(text)), 0);
	KUNIT_EXPECT_TRUE_MSG(test, str_has_prefix(text, "  capture_both_ways+0x"), "%s", text);
}

static void frames_are_the_kernels_after_any_skip(struct kunit *test)
{
	unsigned long *ours = test_array(test, ROOM, sizeof(*ours));
	int at, left;

	probe.depot = test_depot(test, 0);
	for (probe.skip = 1; probe.skip < 30; probe.skip++) {
		descend(10, 0x2a5, capture_both_ways);
		/* Line the two up at the caller, which is one frame in. */
		for (at = 0; at < probe.nr && probe.theirs[at] != probe.caller; at++)
			;
		at += probe.skip - 1;
		left = probe.nr - at;
		if (left <= 0) {
			KUNIT_EXPECT_GT(test, probe.skip, 10);
			KUNIT_EXPECT_EQ(test, probe.id, 0);
			continue;
		}
		KUNIT_ASSERT_EQ(test, sdepot_fetch(probe.depot, probe.id, ours, ROOM), left);
		KUNIT_EXPECT_EQ(test, memcmp(ours, probe.theirs + at, left * sizeof(*ours)), 0);
	}
	KUNIT_EXPECT_EQ(test, sdepot_capture(probe.depot, UINT_MAX, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, stats_of(probe.depot).dropped, 0);
}

static void deep_capture_is_cut_and_counted(struct kunit *test)
{
	if (IS_ENABLED(CONFIG_UML))
		kunit_skip(test, "UML's stacks are too small");
	probe.depot = test_depot(test, 0);
	probe.skip = 0;
	descend(256, 0, capture_both_ways);
	KUNIT_EXPECT_EQ(test, sdepot_fetch(probe.depot, probe.id, probe.theirs, ROOM), 255);
	KUNIT_EXPECT_EQ(test, stats_of(probe.depot).truncated, 1);
}

static void blocking_capture_grows_the_depot(struct kunit *test)
{
	unsigned long path;

	probe.depot = test_depot(test, 0);
	probe.skip = 0;
	for (path = 0; path < BIT(12); path++, cond_resched())
		descend(12, path, capture_both_ways);
	KUNIT_EXPECT_EQ(test, stats_of(probe.depot).stacks, BIT(12));
	KUNIT_EXPECT_GT(test, stats_of(probe.depot).refills, 0);
}

static noinline void get_here(void)
{
	probe.id = sdepot_capture_get(probe.depot, 0, GFP_KERNEL);
	barrier();
}

/* One path, into two depots in turn. Every few rounds its stack is reclaimed and its slot reused. */
static void known_path_gets_no_stale_or_foreign_id(struct kunit *test)
{
	struct sdepot *depots[] = { test_depot(test, 0), test_depot(test, 0) };
	unsigned long first = 0, frame;
	unsigned int round, n;

	for (round = 0; round < 32; round++) {
		/* Stop GCC from unrolling the loop into different paths. */
		OPTIMIZER_HIDE_VAR(round);
		probe.depot = depots[round / 8 % 2];
		get_here();
		KUNIT_ASSERT_EQ(test, sdepot_fetch(probe.depot, probe.id, &frame, 1), 1);
		first = first ?: frame;
		KUNIT_ASSERT_EQ(test, frame, first);
		KUNIT_ASSERT_EQ(test, sdepot_uses(probe.depot, probe.id), 1);
		sdepot_put(probe.depot, probe.id);
		if (round % 8 != 4)
			continue;
		schedule_work(&probe.depot->reclaim_work);
		flush_work(&probe.depot->reclaim_work);
		KUNIT_ASSERT_EQ(test, sdepot_uses(probe.depot, probe.id), -ESTALE);
		for (n = 0; n < 1000; n++)
			sdepot_put(probe.depot, get_stack(probe.depot, nth_stack(n), GFP_KERNEL));
	}
}

/* These take more cells than the tree of paths has. */
static void frames_stay_the_kernels_when_paths_overflow(struct kunit *test)
{
	unsigned long *ours = test_array(test, ROOM, sizeof(*ours)), path;

	if (!IS_ENABLED(CONFIG_UNWINDER_ORC))
		kunit_skip(test, "paths are remembered only with ORC");
	probe.depot = test_depot(test, 0);
	probe.skip = 0;
	for (path = 0; path < 1200; path++, cond_resched()) {
		descend(BITS_PER_LONG, path << (BITS_PER_LONG - 11), capture_both_ways);
		KUNIT_ASSERT_EQ(test, sdepot_fetch(probe.depot, probe.id, ours, ROOM), probe.nr);
		/* The two calls return to different places. */
		KUNIT_ASSERT_EQ(test,
				memcmp(ours + 1, probe.theirs + 1, (probe.nr - 1) * sizeof(*ours)), 0);
	}
}

static void on_interrupt(void)
{
	if (sdepot_capture(probe.depot, 0, GFP_ATOMIC))
		atomic_inc(&probe.interrupts);
}

static void expect_few_ids(struct kunit *test, void (*interrupt)(void))
{
	unsigned long path;

	atomic_set(&probe.interrupts, 0);
	for (path = 0; path < 1000; path++, cond_resched())
		descend(10, path, interrupt);
	KUNIT_EXPECT_GE(test, atomic_read(&probe.interrupts), 1000);
	KUNIT_EXPECT_LE(test, stats_of(probe.depot).stacks, 4);
}

/* Stay on this path until the interrupt has come, or for a second. */
static void await(int seen)
{
	unsigned long end = jiffies + HZ;

	while (atomic_read(&probe.interrupts) == seen && time_before(jiffies, end))
		cpu_relax();
}

static void on_irq_work(struct irq_work *work)
{
	on_interrupt();
}

static struct irq_work hardirq = IRQ_WORK_INIT_HARD(on_irq_work);

static void raise_hardirq(void)
{
	int seen = atomic_read(&probe.interrupts);

	irq_work_queue(&hardirq);
	await(seen);
}

static void hardirq_stacks_end_at_its_entry(struct kunit *test)
{
	if (IS_ENABLED(CONFIG_UML))
		kunit_skip(test, "UML's interrupts are signals, with no boundary to find");
	probe.depot = test_depot(test, 0);
	expect_few_ids(test, raise_hardirq);
	irq_work_sync(&hardirq);
}

static void on_tasklet(struct tasklet_struct *tasklet)
{
	on_interrupt();
}

static DECLARE_TASKLET(softirq, on_tasklet);

static void raise_tasklet(void)
{
	local_bh_disable();
	tasklet_schedule(&softirq);
	local_bh_enable();
	tasklet_kill(&softirq);
}

static void softirq_stacks_end_at_its_entry(struct kunit *test)
{
	probe.depot = test_depot(test, 0);
	expect_few_ids(test, raise_tasklet);
}

static void raise_nmi(void)
{
	int seen = atomic_read(&probe.interrupts);

	test_nmi_send(raw_smp_processor_id());
	await(seen);
}

static void nmi_stacks_end_at_its_entry(struct kunit *test)
{
	probe.depot = test_depot(test, 0);
	if (!test_nmi_start(on_interrupt))
		kunit_skip(test, "needs an x86 APIC");
	expect_few_ids(test, raise_nmi);
	test_nmi_stop();
}

static struct kunit_case cases[] = {
	KUNIT_CASE(frame_0_is_in_the_caller),
	KUNIT_CASE(frames_are_the_kernels_after_any_skip),
	KUNIT_CASE(deep_capture_is_cut_and_counted),
	KUNIT_CASE(blocking_capture_grows_the_depot),
	KUNIT_CASE(known_path_gets_no_stale_or_foreign_id),
	KUNIT_CASE(frames_stay_the_kernels_when_paths_overflow),
	KUNIT_CASE(hardirq_stacks_end_at_its_entry),
	KUNIT_CASE(softirq_stacks_end_at_its_entry),
	KUNIT_CASE(nmi_stacks_end_at_its_entry),
	{}
};

static struct kunit_suite capture_suite = { .name = "sdepot_capture", .test_cases = cases };

kunit_test_suite(capture_suite);
