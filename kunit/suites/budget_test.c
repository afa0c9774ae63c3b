// SPDX-License-Identifier: GPL-2.0
/* The budget, the reserve, and what a depot really takes from the kernel. */
#include <linux/mm.h>
#include <linux/vmalloc.h>
#include <linux/vmstat.h>

#include "../helpers/fixture.h"

static void full_depot_counts_drops_and_keeps_serving(struct kunit *test)
{
	sdepot_id_t *ids = test_array(test, 20000, sizeof(*ids));
	struct sdepot *depot = test_depot(test, SZ_256K), *other = test_depot(test, SZ_256K);
	unsigned int failed = 0, n;

	for (n = 0; n < 20000; n++) {
		ids[n] = save_stack(depot, nth_stack(n), GFP_KERNEL);
		failed += !ids[n];
	}
	KUNIT_EXPECT_GT(test, failed, 10000);
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, failed);
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 20000 - failed);

	/* That covers the first id and the last. */
	for (n = 0; n < 20000; n++) {
		if (!ids[n])
			continue;
		KUNIT_ASSERT_TRUE(test, id_names(depot, ids[n], nth_stack(n)));
		KUNIT_ASSERT_EQ(test, save_stack(depot, nth_stack(n), 0), ids[n]);
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, failed);
	KUNIT_EXPECT_EQ(test, save_range(other, 0, 2000, GFP_KERNEL), 0);
}

/* Stacks this short use up the ids before the blocks. */
static void last_possible_id_round_trips(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, SDEPOT_MIN_BYTES);
	struct test_stack stack = { 2 };
	sdepot_id_t id, last = 0;
	u32 n;

	for (n = 0; n < 4096; n++) {
		stack.frames[0] = n % 64;
		stack.frames[1] = n / 64;
		id = save_stack(depot, stack, GFP_KERNEL);
		KUNIT_ASSERT_TRUE(test, !id || id_names(depot, id, stack));
		last = max(last, id);
	}
	KUNIT_EXPECT_EQ(test, last, depot->table.ids.partitions->nr_slots - 1);
}

static void budgets_are_used_and_never_exceeded(struct kunit *test)
{
	static const size_t budgets[] = {
		SZ_64K, SZ_64K + 1, SZ_64K + SZ_4K, 100000, SZ_128K - 1, SZ_128K + 1, 700001, SZ_2M,
	};
	size_t i;
	u32 n;

	for (i = 0; i < ARRAY_SIZE(budgets); i++) {
		struct sdepot *depot = test_depot(test, budgets[i]);

		for (n = 0; save_stack(depot, nth_stack(n), GFP_KERNEL); n++)
			KUNIT_ASSERT_LE(test, stats_of(depot).bytes, budgets[i]);
		KUNIT_EXPECT_GT(test, n, 400);
		/* The first failure comes within one step of the room that names need. */
		KUNIT_EXPECT_GT(test, stats_of(depot).bytes, budgets[i] / 8 * 7 - SZ_16K);
	}
}

/* Save stacks that differ only in their innermost frames, and pack often, until a save fails. */
static void expect_packed_depot_fills(struct kunit *test, size_t budget, unsigned int depth)
{
	unsigned long *frames = test_array(test, depth, sizeof(*frames));
	unsigned long *out = test_array(test, depth, sizeof(*out));
	struct sdepot *depot = test_depot(test, budget);
	struct sdepot_iter iter;
	sdepot_id_t id;
	u32 n;

	for (n = 0; n < depth; n++)
		frames[n] = 0x1000 + n;
	for (n = 0; ; n++, cond_resched()) {
		frames[0] = n % 256;
		frames[1] = n / 256;
		if (!sdepot_save(depot, frames, depth, GFP_KERNEL))
			break;
		if (!(n % (budget / 1024)))
			sdepot_pack(depot);
	}
	KUNIT_EXPECT_GT_MSG(test, stats_of(depot).bytes, budget / 8 * 7 - SZ_16K, "depth %u", depth);
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, n);

	sdepot_for_each(id, &iter, depot) {
		KUNIT_ASSERT_EQ(test, sdepot_fetch(depot, id, out, depth), depth);
		KUNIT_ASSERT_EQ(test, memcmp(out + 2, frames + 2, (depth - 2) * sizeof(*out)), 0);
		KUNIT_ASSERT_EQ(test, sdepot_save(depot, out, depth, 0), id);
		cond_resched();
	}
}

static void stacks_that_pack_well_fill_the_budget(struct kunit *test)
{
	expect_packed_depot_fills(test, SDEPOT_MIN_BYTES, SDEPOT_MAX_FRAMES - 1);
	expect_packed_depot_fills(test, 700001, SDEPOT_MAX_FRAMES - 1);
	expect_packed_depot_fills(test, SZ_2M, 100);
	if (test_many >= 10000000)
		expect_packed_depot_fills(test, SDEPOT_DEFAULT_BYTES, 100);
}

static void empty_depot_is_small(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, stats_of(test_depot(test, 0)).bytes, SZ_256K);
}

static void reserve_takes_1000_real_stacks(struct kunit *test)
{
	const struct corpus_stack *stack = test_corpus(test, "calls")->stacks;
	struct sdepot *depot = test_depot(test, 0);
	unsigned int i;

	local_irq_disable();
	for (i = 0; i < 1000; i++)
		sdepot_save(depot, stack[i].frames, stack[i].nr, GFP_ATOMIC);
	local_irq_enable();
	irq_work_sync(&depot->refill_kick);
	flush_work(&depot->refill_work);

	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 1000);
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, 0);
	KUNIT_EXPECT_EQ(test, stats_of(depot).refills, 0);
}

static void reserve_is_refilled_behind_atomic_saves(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	u32 n;

	for (n = 0; n < 20000; n += 200) {
		local_irq_disable();
		save_range(depot, n, n + 200, GFP_NOWAIT);
		local_irq_enable();
		irq_work_sync(&depot->refill_kick);
		flush_work(&depot->refill_work);
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 20000);
	KUNIT_EXPECT_GT(test, stats_of(depot).refills, 0);
}

#ifdef CONFIG_VM_EVENT_COUNTERS
/* Unlike the count of free pages, this sees those on the per-CPU lists. */
static long allocated_bytes(void)
{
	static unsigned long events[NR_VM_EVENT_ITEMS];
	long pages;
	int i;

	rcu_barrier();
	vm_unmap_aliases();
	all_vm_events(events);
	pages = -events[PGFREE];
	for (i = PGALLOC_NORMAL - ZONE_NORMAL; i <= PGALLOC_MOVABLE; i++)
		pages += events[i];
	return pages * PAGE_SIZE;
}

static void expect_bytes_are_pages(struct kunit *test, unsigned int nr_depots, u32 nr_stacks)
{
	struct sdepot **depots = test_array(test, nr_depots, sizeof(*depots));
	long before, taken, counted = 0;
	unsigned int i;
	char name[24];

	if (IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))
		kunit_skip(test, "the sanitizers take pages of their own");
	before = allocated_bytes();
	for (i = 0; i < nr_depots; i++) {
		snprintf(name, sizeof(name), "kunit.pages%u", i);
		depots[i] = sdepot_create(name, NULL);
		KUNIT_EXPECT_EQ(test, save_range(depots[i], 0, nr_stacks, GFP_KERNEL), 0);
		counted += stats_of(depots[i]).bytes;
	}
	taken = allocated_bytes() - before;
	for (i = 0; i < nr_depots; i++)
		sdepot_destroy(depots[i]);

	/* The rest is debugfs's inodes and partly used slabs. */
	kunit_info(test, "counted %ld, taken %ld", counted, taken);
	KUNIT_EXPECT_LE(test, abs(taken - counted), counted / 25);
	KUNIT_EXPECT_LE(test, allocated_bytes() - before, counted / 10);
}
#else
static void expect_bytes_are_pages(struct kunit *test, unsigned int nr_depots, u32 nr_stacks)
{
	kunit_skip(test, "needs CONFIG_VM_EVENT_COUNTERS");
}
#endif

static void bytes_are_the_pages_of_a_large_depot(struct kunit *test)
{
	expect_bytes_are_pages(test, 1, 600000);
}

static void bytes_are_the_pages_of_empty_depots(struct kunit *test)
{
	expect_bytes_are_pages(test, 100, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(full_depot_counts_drops_and_keeps_serving),
	KUNIT_CASE(last_possible_id_round_trips),
	KUNIT_CASE(budgets_are_used_and_never_exceeded),
	KUNIT_CASE(stacks_that_pack_well_fill_the_budget),
	KUNIT_CASE(empty_depot_is_small),
	KUNIT_CASE(reserve_takes_1000_real_stacks),
	KUNIT_CASE(reserve_is_refilled_behind_atomic_saves),
	KUNIT_CASE(bytes_are_the_pages_of_a_large_depot),
	KUNIT_CASE(bytes_are_the_pages_of_empty_depots),
	{}
};

static struct kunit_suite budget_suite = { .name = "sdepot_budget", .test_cases = cases };

kunit_test_suite(budget_suite);
