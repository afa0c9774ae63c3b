// SPDX-License-Identifier: GPL-2.0
/* Saves under locks, inside the allocator and on all CPUs. Lockdep is half of each test. */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <trace/events/kmem.h>

#include "../helpers/fixture.h"

#define SHARED 20000

struct race {
	struct sdepot *depot;
	sdepot_id_t *ids;	/* SHARED for each thread */
	atomic_t failed;
};

static void save_same_stacks(void *data, unsigned int thread)
{
	struct race *race = data;
	u32 n;

	for (n = 0; n < SHARED; n++, cond_resched())
		race->ids[thread * SHARED + n] = save_stack(race->depot, nth_stack(n), GFP_KERNEL);
}

static void all_cpus_agree_on_new_stacks(struct kunit *test)
{
	unsigned int total = nr_test_threads() * SHARED, differ = 0, i;
	struct race race = { test_depot(test, 0), test_array(test, total, sizeof(sdepot_id_t)) };
	u64 duplicates;

	run_threads(test, save_same_stacks, &race);
	for (i = 0; i < total; i++) {
		KUNIT_ASSERT_TRUE(test, id_names(race.depot, race.ids[i], nth_stack(i % SHARED)));
		differ += race.ids[i] != save_stack(race.depot, nth_stack(i % SHARED), GFP_KERNEL);
	}
	duplicates = stats_of(race.depot).duplicates;
	KUNIT_EXPECT_EQ(test, differ, duplicates);
	KUNIT_EXPECT_EQ(test, stats_of(race.depot).stacks, SHARED + duplicates);
}

static void save_own_stacks(void *data, unsigned int thread)
{
	struct race *race = data;

	atomic_add(save_range(race->depot, thread * SHARED, (thread + 1) * SHARED,
			      thread % 2 ? GFP_KERNEL : GFP_NOWAIT), &race->failed);
}

static void all_cpus_fill_a_depot_quietly(struct kunit *test)
{
	struct race race = { test_depot(test, SZ_512K) };
	struct sdepot_stats stats;

	run_threads(test, save_own_stacks, &race);
	stats = stats_of(race.depot);
	KUNIT_EXPECT_GT(test, stats.dropped, 0);
	KUNIT_EXPECT_EQ(test, stats.dropped, atomic_read(&race.failed));
	KUNIT_EXPECT_EQ(test, stats.stacks + stats.dropped, nr_test_threads() * SHARED);
	KUNIT_EXPECT_LE(test, stats.bytes, SZ_512K);
}

/* To a save, a holder that never lets go is what an NMI sees of the code beneath it. */
static void stuck_lock_costs_only_a_duplicate(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	struct test_stack old = colliding_stack(depot, 1), new = colliding_stack(depot, 2);
	sdepot_id_t old_id = save_stack(depot, old, 0), new_id;
	u32 hash = sdepot_hash(&depot->table.seed, new.frames, NULL, 4);
	struct sdepot_bucket *bucket =
		sdepot_bucket_for(sdepot_partition(&depot->table.ids, hash), hash);

	atomic_or(SDEPOT_BUCKET_LOCKED, &bucket->word);
	KUNIT_EXPECT_EQ(test, save_stack(depot, old, 0), old_id);
	new_id = save_stack(depot, new, 0);
	atomic_andnot(SDEPOT_BUCKET_LOCKED, &bucket->word);

	KUNIT_EXPECT_TRUE(test, id_names(depot, new_id, new));
	KUNIT_EXPECT_EQ(test, stats_of(depot).duplicates, 1);
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, 0);
}

static void no_refill(struct irq_work *kick)
{
}

static void raw_lock_block_boundary_low_memory(struct kunit *test)
{
	static DEFINE_RAW_SPINLOCK(lock);
	struct sdepot *depot = test_depot(test, 0);
	struct sdepot_block *first = sdepot_block(&depot->table.store, 0);
	struct page *page, *next;
	unsigned int failed = 0;
	LIST_HEAD(hoard);
	u64 refills;
	u32 n = 0;

	while (!rcu_access_pointer(first->spare))
		save_stack(depot, nth_stack(n++), GFP_KERNEL);
	refills = stats_of(depot).refills;
	/* The worker would call the OOM killer on our hoard. */
	depot->refill_kick.func = no_refill;
	while ((page = alloc_pages(GFP_NOWAIT | __GFP_NOWARN, 3))) {
		list_add(&page->lru, &hoard);
		cond_resched();
	}

	raw_spin_lock_irq(&lock);
	while (rcu_access_pointer(depot->table.store.open) == first && !failed)
		failed = !save_stack(depot, nth_stack(n++), GFP_NOWAIT);
	/* On to the end of the reserve, where an allocation would be most tempting. */
	save_range(depot, n, n + 5000, GFP_ATOMIC);
	raw_spin_unlock_irq(&lock);

	list_for_each_entry_safe(page, next, &hoard, lru)
		__free_pages(page, 3);
	KUNIT_EXPECT_EQ(test, failed, 0);
	KUNIT_EXPECT_GT(test, stats_of(depot).dropped, 0);
	KUNIT_EXPECT_EQ(test, stats_of(depot).refills, refills);
}

static void grows_under_a_lock_that_reclaim_takes(struct kunit *test)
{
	const gfp_t flags[] = { GFP_NOFS, GFP_NOIO, GFP_KERNEL | __GFP_NOLOCKDEP };
	static DEFINE_MUTEX(lock);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(flags); i++) {
		struct sdepot *depot = test_depot(test, 0);

		mutex_lock(&lock);
		KUNIT_EXPECT_EQ(test, save_range(depot, 0, 10000, flags[i]), 0);
		mutex_unlock(&lock);

		/* A shrinker takes the lock, and saves too. */
		fs_reclaim_acquire(GFP_KERNEL);
		mutex_lock(&lock);
		KUNIT_EXPECT_EQ(test, save_range(depot, 10000, 15000, GFP_NOIO), 0);
		mutex_unlock(&lock);
		fs_reclaim_release(GFP_KERNEL);
	}
}

struct hook {
	struct sdepot *depot;
	atomic_t calls;
	atomic_t wrong;
};

static void on_kmalloc(void *data, unsigned long call_site, const void *ptr, size_t bytes_req,
		       size_t bytes_alloc, gfp_t gfp, int node)
{
	struct hook *hook = data;
	struct test_stack stack = nth_stack(SZ_1M + atomic_inc_return(&hook->calls));

	if (!id_names(hook->depot, save_stack(hook->depot, stack, 0), stack) ||
	    !sdepot_capture(hook->depot, 0, 0))
		atomic_inc(&hook->wrong);
}

static void saves_from_the_tracepoint_of_its_own_growth(struct kunit *test)
{
	struct hook hook = { test_depot(test, 0) };

	if (register_trace_kmalloc(on_kmalloc, &hook))
		kunit_skip(test, "needs tracepoints");
	KUNIT_EXPECT_EQ(test, save_range(hook.depot, 0, 30000, GFP_KERNEL), 0);
	unregister_trace_kmalloc(on_kmalloc, &hook);
	tracepoint_synchronize_unregister();

	KUNIT_EXPECT_GE(test, atomic_read(&hook.calls), stats_of(hook.depot).refills);
	KUNIT_EXPECT_EQ(test, atomic_read(&hook.wrong), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(all_cpus_agree_on_new_stacks),
	KUNIT_CASE(all_cpus_fill_a_depot_quietly),
	KUNIT_CASE(stuck_lock_costs_only_a_duplicate),
	KUNIT_CASE(raw_lock_block_boundary_low_memory),
	KUNIT_CASE(grows_under_a_lock_that_reclaim_takes),
	KUNIT_CASE(saves_from_the_tracepoint_of_its_own_growth),
	{}
};

static struct kunit_suite context_suite = { .name = "sdepot_context", .test_cases = cases };

kunit_test_suite(context_suite);
