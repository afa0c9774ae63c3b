// SPDX-License-Identifier: GPL-2.0
/* Each call, with good input and bad. */
#include <linux/device.h>
#include <linux/prandom.h>

#include "../helpers/fixture.h"

static void any_value_round_trips(struct kunit *test)
{
	const struct test_stack odd = { 7, { 0, 1, -1UL, 0, LONG_MAX, LONG_MIN, -4096UL } };
	const struct test_stack zeros[] = { { 1 }, { 2 }, { 5 } };
	struct sdepot *depot = test_depot(test, 0);
	sdepot_id_t id = save_stack(depot, odd, GFP_KERNEL);
	size_t i;

	KUNIT_EXPECT_TRUE(test, id_names(depot, id, odd));
	KUNIT_EXPECT_EQ(test, save_stack(depot, odd, GFP_NOWAIT), id);
	for (i = 0; i < ARRAY_SIZE(zeros); i++)
		KUNIT_EXPECT_TRUE(test, id_names(depot, save_stack(depot, zeros[i], 0), zeros[i]));
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 4);
}

static void empty_stack_is_id_0(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	unsigned long frame = 1;

	KUNIT_EXPECT_EQ(test, sdepot_save(depot, &frame, 0, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, sdepot_save(depot, NULL, 3, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 0);
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, 0);
}

static bool shown_as_cut(struct kunit *test, struct sdepot *depot, sdepot_id_t id)
{
	char *text = test_array(test, 1, SZ_4K);

	KUNIT_EXPECT_LT(test, sdepot_snprint(depot, id, text, SZ_4K), SZ_4K);
	return strstr(text, "(truncated)");
}

static void deep_stacks_are_cut_and_shown(struct kunit *test)
{
	unsigned long *in = test_array(test, 300, sizeof(long));
	unsigned long *out = test_array(test, 300, sizeof(long));
	struct sdepot *depot = test_depot(test, 0);
	sdepot_id_t id, deepest = 0;
	unsigned int nr, kept;

	for (nr = 1; nr <= 300; nr++) {
		in[nr - 1] = 0x1000 + nr;
		kept = min(nr, 255U);
		id = sdepot_save(depot, in, nr, GFP_KERNEL);
		KUNIT_ASSERT_EQ(test, sdepot_save(depot, in, nr, GFP_KERNEL), id);
		KUNIT_ASSERT_EQ(test, sdepot_fetch(depot, id, out, 300), kept);
		KUNIT_ASSERT_EQ(test, memcmp(in, out, kept * sizeof(long)), 0);
		KUNIT_ASSERT_EQ(test, shown_as_cut(test, depot, id), nr > 255);
		KUNIT_ASSERT_EQ(test, id == deepest, nr > 255);
		deepest = id;
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, 255);
	KUNIT_EXPECT_EQ(test, stats_of(depot).truncated, 2 * 45);
}

static void fetch_stays_within_max(struct kunit *test)
{
	const struct test_stack stack = nth_stack(9);
	struct sdepot *depot = test_depot(test, 0);
	sdepot_id_t id = save_stack(depot, stack, GFP_KERNEL);
	unsigned int max;

	for (max = 0; max < stack.nr; max++) {
		unsigned long out[TEST_DEPTH] = {};

		KUNIT_EXPECT_EQ(test, sdepot_fetch(depot, id, out, max), max);
		KUNIT_EXPECT_EQ(test, memcmp(out, stack.frames, max * sizeof(long)), 0);
		KUNIT_EXPECT_EQ(test, out[max], 0);
	}
	KUNIT_EXPECT_EQ(test, sdepot_fetch(depot, id, NULL, 1), -EINVAL);
}

static void unissued_ids_are_refused(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	unsigned int found = 0, i;
	struct rnd_state rnd;
	unsigned long frame;

	KUNIT_ASSERT_EQ(test, save_range(depot, 0, 100, GFP_KERNEL), 0);
	for (i = 0; i < 10000; i++)
		found += sdepot_fetch(depot, i, &frame, 1) != -ENOENT;
	KUNIT_EXPECT_EQ(test, found, 100);

	prandom_seed_state(&rnd, 1);
	for (i = 0; i < 10000; i++)
		KUNIT_ASSERT_EQ(test,
				sdepot_fetch(depot, prandom_u32_state(&rnd) | SZ_16K, &frame, 1),
				-ENOENT);
	KUNIT_EXPECT_EQ(test, sdepot_fetch(depot, 0, &frame, 1), -ENOENT);
	KUNIT_EXPECT_EQ(test, sdepot_fetch(depot, U32_MAX, &frame, 1), -ENOENT);
	KUNIT_EXPECT_EQ(test, sdepot_print(depot, U32_MAX), -ENOENT);
}

static void missing_depot_is_harmless(struct kunit *test)
{
	struct sdepot *depots[] = { NULL, ERR_PTR(-ENOMEM) };
	struct sdepot_stats stats;
	struct sdepot_iter iter;
	unsigned long frame = 1;
	sdepot_id_t id;
	char text[8];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(depots); i++) {
		KUNIT_EXPECT_EQ(test, sdepot_save(depots[i], &frame, 1, GFP_KERNEL), 0);
		KUNIT_EXPECT_EQ(test, sdepot_capture(depots[i], 0, GFP_KERNEL), 0);
		KUNIT_EXPECT_EQ(test, sdepot_fetch(depots[i], 8, &frame, 1), -EINVAL);
		KUNIT_EXPECT_EQ(test, sdepot_print(depots[i], 8), -EINVAL);
		KUNIT_EXPECT_EQ(test, sdepot_snprint(depots[i], 8, text, sizeof(text)), -EINVAL);
		KUNIT_EXPECT_STREQ(test, text, "");
		KUNIT_EXPECT_EQ(test, sdepot_read_stats(depots[i], &stats), -EINVAL);
		sdepot_for_each(id, &iter, depots[i])
			KUNIT_FAIL(test, "visited %u", id);
		sdepot_destroy(depots[i]);
	}
}

static int try_create(const char *name, size_t max_bytes)
{
	struct sdepot *depot = sdepot_create(name, &(struct sdepot_config){ max_bytes });

	sdepot_destroy(depot);
	return PTR_ERR_OR_ZERO(depot);
}

static void bad_names_are_refused(struct kunit *test)
{
	static const char * const bad[] = {
		NULL, "", ".", "..", "stats", "unwinder", "a/b", "a b", "a\n", "\x1b[m", "caf\xe9",
	};
	char longest[SDEPOT_MAX_NAME + 2] = {};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, try_create(bad[i], 0), -EINVAL, "name %zu", i);
	memset(longest, 'x', SDEPOT_MAX_NAME);
	KUNIT_EXPECT_EQ(test, try_create(longest, 0), 0);
	longest[SDEPOT_MAX_NAME] = 'x';
	KUNIT_EXPECT_EQ(test, try_create(longest, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, try_create("0000:00:1f.0-%s", 0), 0);
	KUNIT_EXPECT_EQ(test, try_create(test_depot(test, 0)->name, 0), -EEXIST);
}

static void impossible_budgets_are_refused(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, try_create("kunit", 1), -ERANGE);
	KUNIT_EXPECT_EQ(test, try_create("kunit", SDEPOT_MIN_BYTES - 1), -ERANGE);
	KUNIT_EXPECT_EQ(test, try_create("kunit", SDEPOT_MIN_BYTES), 0);
	KUNIT_EXPECT_EQ(test, try_create("kunit", SDEPOT_MAX_BYTES), 0);
	KUNIT_EXPECT_EQ(test, try_create("kunit", SDEPOT_MAX_BYTES + 1), -ERANGE);
	KUNIT_EXPECT_EQ(test, try_create("kunit", SIZE_MAX), -ERANGE);
	KUNIT_EXPECT_EQ(test, stats_of(test_depot(test, 0)).max_bytes, SZ_64M);
}

static void devm_depot_goes_with_its_device(struct kunit *test)
{
	struct device *dev = root_device_register("sdepot_kunit");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_EXPECT_NE(test, save_stack(devm_sdepot_create(dev, "kunit", NULL), nth_stack(0), 0),
			0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_sdepot_create(dev, "kunit", NULL)), -EEXIST);
	root_device_unregister(dev);
	KUNIT_EXPECT_EQ(test, try_create("kunit", 0), 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_sdepot_create(NULL, "kunit", NULL)), -EINVAL);
}

static void snprint_names_frames_and_hides_addresses(struct kunit *test)
{
	const struct test_stack stack = { 3, { (unsigned long)try_create + 4, 0x1234,
					       (unsigned long)test } };
	struct sdepot *depot = test_depot(test, 0);
	sdepot_id_t id = save_stack(depot, stack, GFP_KERNEL);
	char text[128], part[128];
	int len = sdepot_snprint(depot, id, text, sizeof(text)), size;

	KUNIT_ASSERT_EQ(test, len, strlen(text));
	KUNIT_EXPECT_TRUE(test, str_has_prefix(text, "  try_create+0x4/0x"));
	KUNIT_EXPECT_STREQ(test, strchrnul(text, '['), "[sdepot_kunit]\n  ?\n  ?\n");

	KUNIT_EXPECT_EQ(test, sdepot_snprint(depot, id, NULL, 0), len);
	for (size = 1; size <= len; size++) {
		memset(part, '#', sizeof(part));
		KUNIT_ASSERT_EQ(test, sdepot_snprint(depot, id, part, size), len);
		KUNIT_ASSERT_EQ(test, strlen(part), size - 1);
		KUNIT_ASSERT_EQ(test, memcmp(part, text, size - 1), 0);
		KUNIT_ASSERT_EQ(test, part[size], '#');
	}
}

static void iterator_visits_old_stacks_while_saves_go_on(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	unsigned int old = 0, next = 3000, i;
	struct sdepot_iter iter;
	sdepot_id_t id;
	bool *is_old = test_array(test, SZ_64K, sizeof(bool));

	for (i = 0; i < 3000; i++)
		is_old[save_stack(depot, nth_stack(i), GFP_KERNEL)] = true;
	sdepot_for_each(id, &iter, depot) {
		old += is_old[id];
		is_old[id] = false;
		save_range(depot, next, next + 3, GFP_KERNEL);
		next += 3;
	}
	KUNIT_EXPECT_EQ(test, old, 3000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_value_round_trips),
	KUNIT_CASE(empty_stack_is_id_0),
	KUNIT_CASE(deep_stacks_are_cut_and_shown),
	KUNIT_CASE(fetch_stays_within_max),
	KUNIT_CASE(unissued_ids_are_refused),
	KUNIT_CASE(missing_depot_is_harmless),
	KUNIT_CASE(bad_names_are_refused),
	KUNIT_CASE(impossible_budgets_are_refused),
	KUNIT_CASE(devm_depot_goes_with_its_device),
	KUNIT_CASE(snprint_names_frames_and_hides_addresses),
	KUNIT_CASE(iterator_visits_old_stacks_while_saves_go_on),
	{}
};

static struct kunit_suite api_suite = { .name = "sdepot_api", .test_cases = cases };

kunit_test_suite(api_suite);
