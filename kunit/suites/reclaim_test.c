// SPDX-License-Identifier: GPL-2.0
/* References, reclaim and packing. */
#include <linux/prandom.h>

#include "../helpers/fixture.h"

/* One pass, as the depot makes near its budget. */
static void reclaim(struct sdepot *depot)
{
	schedule_work(&depot->reclaim_work);
	flush_work(&depot->reclaim_work);
}

static sdepot_id_t get_and_put(struct sdepot *depot, u32 n)
{
	sdepot_id_t id = get_stack(depot, nth_stack(n), GFP_KERNEL);

	sdepot_put(depot, id);
	return id;
}

static void references_are_counted(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	sdepot_id_t id = get_stack(depot, nth_stack(1), 0);

	KUNIT_EXPECT_EQ(test, get_stack(depot, nth_stack(1), 0), id);
	KUNIT_EXPECT_EQ(test, sdepot_hold(depot, id), 0);
	KUNIT_EXPECT_EQ(test, sdepot_uses(depot, id), 3);
	while (sdepot_uses(depot, id) > 0)
		sdepot_put(depot, id);
	KUNIT_EXPECT_EQ(test, stats_of(depot).unused, 1);
	KUNIT_EXPECT_EQ(test, stats_of(depot).extra_puts, 0);

	sdepot_put(depot, id);
	sdepot_put(depot, id + 8);
	sdepot_put(depot, 0);
	sdepot_put(NULL, id);
	KUNIT_EXPECT_EQ(test, stats_of(depot).extra_puts, 2);
	KUNIT_EXPECT_EQ(test, sdepot_hold(depot, id + 8), -ENOENT);

	/* It was cached all along. */
	KUNIT_EXPECT_EQ(test, get_stack(depot, nth_stack(1), 0), id);
	KUNIT_EXPECT_EQ(test, sdepot_uses(depot, id), 1);
	KUNIT_EXPECT_EQ(test, stats_of(depot).unused, 0);
	KUNIT_EXPECT_EQ(test, sdepot_uses(depot, sdepot_capture_get(depot, 0, 0)), 1);
}

static void saved_and_saturated_stacks_stay(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, SDEPOT_MIN_BYTES);
	sdepot_id_t ids[] = {
		save_stack(depot, nth_stack(0), 0), get_stack(depot, nth_stack(1), 0),
		get_stack(depot, nth_stack(2), 0),
	};
	sdepot_id_t gone = get_and_put(depot, 3);
	u32 i, n;

	KUNIT_EXPECT_EQ(test, get_stack(depot, nth_stack(0), 0), ids[0]);
	KUNIT_EXPECT_EQ(test, save_stack(depot, nth_stack(1), 0), ids[1]);
	for (i = 0; i < 5000; i++)
		sdepot_hold(depot, ids[2]);
	KUNIT_EXPECT_EQ(test, stats_of(depot).saturated, 1);

	for (n = 0; n < ARRAY_SIZE(ids); n++)
		for (i = 0; i < 6000; i++)
			sdepot_put(depot, ids[n]);
	reclaim(depot);
	for (n = 0; n < ARRAY_SIZE(ids); n++) {
		KUNIT_EXPECT_EQ(test, sdepot_uses(depot, ids[n]), SDEPOT_FOR_GOOD);
		KUNIT_EXPECT_TRUE(test, id_names(depot, ids[n], nth_stack(n)));
	}
	KUNIT_EXPECT_EQ(test, sdepot_fetch(depot, gone, NULL, 0), -ESTALE);
	KUNIT_EXPECT_EQ(test, sdepot_hold(depot, gone), -ESTALE);
	KUNIT_EXPECT_EQ(test, sdepot_uses(depot, gone), -ESTALE);
	KUNIT_EXPECT_EQ(test, sdepot_print(depot, gone), -ESTALE);
	KUNIT_EXPECT_NE(test, get_and_put(depot, 3), gone);
}

static void counted_stacks_cost_what_plain_ones_do(struct kunit *test)
{
	struct sdepot *plain = test_depot(test, 0), *counted = test_depot(test, 0);
	u32 n;

	/* The seed decides which partitions grow. */
	counted->table.seed = plain->table.seed;
	for (n = 0; n < 50000; n++, cond_resched()) {
		struct test_stack stack = { 3, { n % 100, 100 + n / 100, 1000 } };

		save_stack(plain, stack, GFP_KERNEL);
		get_stack(counted, stack, GFP_KERNEL);
	}
	KUNIT_EXPECT_EQ(test, stats_of(counted).bytes, stats_of(plain).bytes);
	KUNIT_EXPECT_LT(test, stats_of(counted).bytes, 36 * 50000);
}

static struct test_stack unique_stack(u32 n)
{
	struct test_stack stack = { TEST_DEPTH };
	u32 i;

	for (i = 0; i < TEST_DEPTH; i++)
		stack.frames[i] = n * TEST_DEPTH + i;
	return stack;
}

/* Each new stack takes the place of a random one of those held, so some live long. */
static void churn(struct kunit *test, struct test_stack (*nth)(u32), u32 total)
{
	struct { sdepot_id_t id; u32 n; } *held = test_array(test, 1000, sizeof(*held)), *h;
	struct sdepot *depot = test_depot(test, SZ_1M);
	struct rnd_state rnd;
	u32 n;

	prandom_seed_state(&rnd, 7);
	for (n = 0; n < total; n++, cond_resched()) {
		u32 random = prandom_u32_state(&rnd);

		h = &held[random % 1000 >> (random >> 28)];
		KUNIT_ASSERT_TRUE(test, !h->id || id_names(depot, h->id, nth(h->n)));
		sdepot_put(depot, h->id);
		h->id = get_stack(depot, nth(n), GFP_KERNEL);
		h->n = n;
	}
	for (h = held; h < held + 1000; h++)
		if (h->id)
			KUNIT_ASSERT_EQ(test, get_stack(depot, nth(h->n), 0), h->id);
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, 0);
	KUNIT_EXPECT_LE(test, stats_of(depot).bytes, SZ_1M);
}

/* At 38 and 178 bytes a stack, a run with "many" at ten million passes 100 MiB through each. */
static void many_budgets_pass_through(struct kunit *test)
{
	churn(test, nth_stack, test_many * 3 / 10 + 30000);
}

static void many_budgets_of_new_addresses_pass_through(struct kunit *test)
{
	churn(test, unique_stack, test_many / 16 + 10000);
}

static void full_depot_refuses_until_stacks_are_put(struct kunit *test)
{
	sdepot_id_t *ids = test_array(test, 20000, sizeof(*ids));
	struct sdepot *depot = test_depot(test, SZ_256K);
	u32 held = 0, n;

	while ((ids[held] = get_stack(depot, nth_stack(held), GFP_KERNEL)))
		held++;
	KUNIT_EXPECT_EQ(test, get_stack(depot, nth_stack(held), GFP_NOIO), 0);
	KUNIT_EXPECT_EQ(test, stats_of(depot).reclaimed, 0);

	for (n = 0; n < held; n += 2)
		sdepot_put(depot, ids[n]);
	for (n = 0; n < held / 4; n++)
		KUNIT_ASSERT_NE_MSG(test, get_stack(depot, nth_stack(held + n), GFP_NOIO), 0,
				    "%u after %u", n, held);
	for (n = 1; n < held; n += 2)
		KUNIT_ASSERT_TRUE(test, id_names(depot, ids[n], nth_stack(n)));
}

static void emptied_depot_shrinks_and_ids_stay_stale(struct kunit *test)
{
	sdepot_id_t *ids = test_array(test, 3 * 30000, sizeof(*ids));
	struct sdepot *depot = test_depot(test, 0);
	u64 empty = stats_of(depot).bytes;
	u32 n, old;

	for (n = 0; n < 3 * 30000; n++, cond_resched()) {
		ids[n] = get_and_put(depot, n);
		if ((n + 1) % 30000)
			continue;
		for (old = 0; old <= n - 30000 && n >= 30000; old++)
			KUNIT_ASSERT_EQ(test, sdepot_fetch(depot, ids[old], NULL, 0), -ESTALE);
		reclaim(depot);
		KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 0);
		KUNIT_EXPECT_EQ(test, stats_of(depot).bytes, empty);
	}
}

/* The largest budget has the fewest generations: 16. */
static void reclaims_alone_never_bring_an_id_back(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, SDEPOT_MAX_BYTES);
	sdepot_id_t *ids = test_array(test, 200, sizeof(*ids));
	u32 n, old;

	for (n = 0; n < 200; n++) {
		ids[n] = get_and_put(depot, 0);
		for (old = 0; old < n; old++)
			KUNIT_ASSERT_NE(test, ids[n], ids[old]);
		reclaim(depot);
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).reclaimed, 200);
}

static void old_slot_waits_until_its_generation_has_passed(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	sdepot_id_t old = get_stack(depot, nth_stack(0), 0);
	u32 round, n;

	/* As if it had been held for nearly a whole turn. */
	depot->table.ids.generation = -3 * (depot->table.ids.mask + 1);
	sdepot_put(depot, old);
	for (round = 0; round < 6; round++) {
		reclaim(depot);
		for (n = 0; n < 200; n++)
			KUNIT_ASSERT_NE(test, get_and_put(depot, n), old);
	}
	KUNIT_EXPECT_EQ(test, sdepot_fetch(depot, old, NULL, 0), -ESTALE);
}

static void packed_corpus_reads_the_same_and_stays_small(struct kunit *test)
{
	const struct corpus *corpus = test_corpus(test, "calls");
	sdepot_id_t *ids = test_array(test, corpus->nr_stacks, sizeof(*ids)), cut;
	unsigned long *out = test_array(test, 300, sizeof(*out));
	char *text = test_array(test, 1, SZ_4K);
	struct sdepot *depot = test_depot(test, 0);
	const struct corpus_stack *stack;
	u64 bytes;
	u32 i;

	cut = sdepot_save(depot, out, 300, GFP_KERNEL);
	for (i = 0, stack = corpus->stacks; i < corpus->nr_stacks; i++, stack++)
		ids[i] = sdepot_save(depot, stack->frames, stack->nr, GFP_KERNEL);
	bytes = stats_of(depot).bytes;
	bytes -= sdepot_pack(depot);

	for (i = 0, stack = corpus->stacks; i < corpus->nr_stacks; i++, stack++, cond_resched()) {
		u32 max = i % 2 ? 300 : 1 + i % 20, nr = min(max, stack->nr);

		KUNIT_ASSERT_EQ(test, sdepot_fetch(depot, ids[i], out, max), nr);
		KUNIT_ASSERT_EQ(test, memcmp(out, stack->frames, nr * sizeof(*out)), 0);
		KUNIT_ASSERT_EQ(test, sdepot_save(depot, stack->frames, stack->nr, 0), ids[i]);
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).bytes, bytes);
	KUNIT_EXPECT_LE(test, bytes, 33 * corpus->nr_stacks);
	sdepot_snprint(depot, cut, text, SZ_4K);
	KUNIT_EXPECT_NOT_NULL(test, strstr(text, "(truncated)"));
}

static void block_that_would_not_shrink_is_left_alone(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	struct sdepot_block *first = sdepot_block(&depot->table.store, 0);
	u32 n;

	/* No two of these end in the same two frames. */
	for (n = 0; rcu_access_pointer(depot->table.store.open) == first; n++)
		save_stack(depot, (struct test_stack){ 8, { [6] = n / 100, [7] = n % 100 } },
			   GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, sdepot_pack(depot), 0);
	KUNIT_EXPECT_PTR_EQ(test, sdepot_block(&depot->table.store, 0), first);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(references_are_counted),
	KUNIT_CASE(saved_and_saturated_stacks_stay),
	KUNIT_CASE(counted_stacks_cost_what_plain_ones_do),
	KUNIT_CASE(many_budgets_pass_through),
	KUNIT_CASE(many_budgets_of_new_addresses_pass_through),
	KUNIT_CASE(full_depot_refuses_until_stacks_are_put),
	KUNIT_CASE(emptied_depot_shrinks_and_ids_stay_stale),
	KUNIT_CASE(reclaims_alone_never_bring_an_id_back),
	KUNIT_CASE(old_slot_waits_until_its_generation_has_passed),
	KUNIT_CASE(packed_corpus_reads_the_same_and_stays_small),
	KUNIT_CASE(block_that_would_not_shrink_is_left_alone),
	{}
};

static struct kunit_suite reclaim_suite = { .name = "sdepot_reclaim", .test_cases = cases };

kunit_test_suite(reclaim_suite);
