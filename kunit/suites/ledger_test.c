// SPDX-License-Identifier: GPL-2.0
/* What a ledger shows and logs is tested in guest/ledger.sh. */
#include <linux/prandom.h>

#include "../../stackdepot/ledger/ledger.h"
#include "../helpers/fixture.h"

#define KEY(n)		((void *)(0x1000 + 16UL * (n)))
#define PER_THREAD	5000
#define ROUNDS		3

static struct sdepot_ledger_stats totals(struct kunit *test, struct sdepot_ledger *ledger)
{
	struct sdepot_ledger_stats stats;

	KUNIT_ASSERT_EQ(test, sdepot_ledger_read_stats(ledger, &stats), 0);
	return stats;
}

static void add(struct sdepot_ledger *ledger, u32 key, size_t size, u32 stack_number)
{
	struct test_stack stack = nth_stack(stack_number);

	sdepot_ledger_add(ledger, (unsigned long)KEY(key), size, stack.frames, stack.nr);
	/* Whether the workers keep up is not to be left to chance. */
	irq_work_sync(&ledger->kick);
	flush_work(&ledger->refill_work);
	irq_work_sync(&ledger->depot->refill_kick);
	flush_work(&ledger->depot->refill_work);
	flush_work(&ledger->depot->reclaim_work);
}

static void remove_all(struct sdepot_ledger *ledger, u32 nr)
{
	while (nr--)
		sdepot_ledger_remove(ledger, (unsigned long)KEY(nr));
}

static void failures_are_not_recorded(struct kunit *test)
{
	struct sdepot_ledger *ledger = test_ledger(test, NULL), *none = ERR_PTR(-ENOMEM);
	void * const failures[] = { NULL, ZERO_SIZE_PTR, ERR_PTR(-EIO) };
	struct sdepot_ledger_stats stats;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(failures); i++) {
		sdepot_record(ledger, failures[i], 1, GFP_KERNEL);
		sdepot_release(ledger, failures[i]);
	}
	KUNIT_EXPECT_EQ(test, totals(test, ledger).total.allocs, 0);
	KUNIT_EXPECT_EQ(test, totals(test, ledger).bad_releases, 0);

	sdepot_record(none, KEY(0), 1, GFP_KERNEL);
	sdepot_release(none, KEY(0));
	sdepot_ledger_mark(none);
	sdepot_ledger_destroy(none);
	KUNIT_EXPECT_EQ(test, sdepot_ledger_read_stats(none, &stats), -EINVAL);
}

static void full_depot_leaves_an_unknown_row(struct kunit *test)
{
	struct sdepot_ledger *ledger =
		test_ledger(test, &(struct sdepot_ledger_config){ .depot = { SDEPOT_MIN_BYTES } });
	struct sdepot_ledger_stats stats;
	u32 n;

	for (n = 0; n < 3000; n++)
		add(ledger, n, 3, n);
	stats = totals(test, ledger);
	KUNIT_EXPECT_EQ(test, stats.live[SDEPOT_DIRECT].bytes, 9000);
	KUNIT_EXPECT_GT(test, stats.unknown.allocs, 0);
	KUNIT_EXPECT_EQ(test, stats.unknown.bytes, 3 * stats_of(ledger->depot).dropped);
	remove_all(ledger, n);
}

static void full_ledger_counts_what_it_loses(struct kunit *test)
{
	struct sdepot_ledger *ledger =
		test_ledger(test, &(struct sdepot_ledger_config){ .max_bytes = SZ_128K });
	struct sdepot_ledger_stats stats;
	u32 n;

	for (n = 0; n < 10000; n++)
		add(ledger, n, 1, 0);
	stats = totals(test, ledger);
	KUNIT_EXPECT_GT(test, stats.lost, 0);
	KUNIT_EXPECT_EQ(test, stats.lost + stats.live[SDEPOT_DIRECT].allocs, n);
	KUNIT_EXPECT_LE(test, stats.bytes, SZ_128K);
	remove_all(ledger, n);
}

static void endless_new_stacks_fit_a_small_budget(struct kunit *test)
{
	struct sdepot_ledger *ledger =
		test_ledger(test, &(struct sdepot_ledger_config){ { SZ_256K }, SZ_1M });
	struct sdepot_ledger_stats stats;
	u32 n;

	for (n = 0; n < 50000; n++) {
		sdepot_ledger_remove(ledger, (unsigned long)KEY(n % 10));
		add(ledger, n % 10, 1, n);
	}
	stats = totals(test, ledger);
	KUNIT_EXPECT_EQ(test, stats.total.allocs, n);
	KUNIT_EXPECT_EQ(test, stats.unknown.allocs + stats.lost + stats_of(ledger->depot).dropped,
			0);
	remove_all(ledger, 10);
}

static void agrees_with_an_array(struct kunit *test)
{
	struct sdepot_ledger *ledger = test_ledger(test, NULL);
	u32 *sizes = test_array(test, 20000, sizeof(*sizes)), i;
	struct rnd_state rnd;
	u64 live = 0;

	prandom_seed_state(&rnd, 5);
	for (i = 0; i < 60000; i++) {
		u32 key = prandom_u32_state(&rnd) % 20000;

		KUNIT_ASSERT_EQ(test, sdepot_ledger_remove(ledger, (unsigned long)KEY(key)),
				!!sizes[key]);
		live -= sizes[key];
		sizes[key] = prandom_u32_state(&rnd) % 4;
		live += sizes[key];
		if (sizes[key])
			add(ledger, key, sizes[key], key % 50);
	}
	KUNIT_EXPECT_EQ(test, totals(test, ledger).live[SDEPOT_DIRECT].bytes, live);
	remove_all(ledger, 20000);
}

static void churn(void *ledger, unsigned int thread)
{
	u32 round, n;

	for (round = 0; round < ROUNDS; round++) {
		for (n = thread * PER_THREAD; n < (thread + 1) * PER_THREAD; n++, cond_resched()) {
			if (round)
				sdepot_release(ledger, KEY(n));
			sdepot_record(ledger, KEY(n), 5, GFP_KERNEL);
		}
	}
}

/* With so small a reserve, callers often take the entry that another had counted on. */
static void totals_are_exact_on_all_cpus(struct kunit *test)
{
	struct sdepot_ledger *ledger =
		test_ledger(test, &(struct sdepot_ledger_config){ .reserve = 1 });
	u64 live = nr_test_threads() * PER_THREAD;
	struct sdepot_ledger_stats stats;

	run_threads(test, churn, ledger);
	stats = totals(test, ledger);
	KUNIT_EXPECT_EQ(test, stats.live[SDEPOT_DIRECT].allocs, live);
	KUNIT_EXPECT_EQ(test, stats.live[SDEPOT_DIRECT].bytes, 5 * live);
	KUNIT_EXPECT_EQ(test, stats.total.bytes, 5 * live * ROUNDS);
	KUNIT_EXPECT_EQ(test, stats.replaced + stats.lost + stats.bad_releases, 0);
	while (live--)
		sdepot_release(ledger, KEY(live));
}

static void shares_its_name_with_one_depot(struct kunit *test)
{
	struct sdepot *depot = sdepot_create("kunit.twin", NULL);
	struct sdepot_ledger *ledger = sdepot_ledger_create("kunit.twin", NULL);

	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, depot);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, ledger);
	KUNIT_EXPECT_EQ(test, PTR_ERR(sdepot_create("kunit.twin", NULL)), -EEXIST);
	KUNIT_EXPECT_EQ(test, PTR_ERR(sdepot_ledger_create("kunit.twin", NULL)), -EEXIST);
	sdepot_ledger_destroy(ledger);
	sdepot_destroy(depot);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(shares_its_name_with_one_depot),
	KUNIT_CASE(failures_are_not_recorded),
	KUNIT_CASE(full_depot_leaves_an_unknown_row),
	KUNIT_CASE(full_ledger_counts_what_it_loses),
	KUNIT_CASE(endless_new_stacks_fit_a_small_budget),
	KUNIT_CASE(agrees_with_an_array),
	KUNIT_CASE(totals_are_exact_on_all_cpus),
	{}
};

static struct kunit_suite ledger_suite = { .name = "sdepot_ledger", .test_cases = cases };

kunit_test_suite(ledger_suite);
