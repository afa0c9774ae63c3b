// SPDX-License-Identifier: GPL-2.0
/* Equal stacks get equal ids, and no others do, however the table is loaded. */
#include <linux/prandom.h>

#include "../helpers/fixture.h"

static void round_trip(struct kunit *test, const char *name, unsigned int nr_stacks)
{
	const struct corpus *corpus = test_corpus(test, name);
	sdepot_id_t *ids = test_array(test, corpus->nr_stacks, sizeof(*ids));
	unsigned long *out = test_array(test, SDEPOT_MAX_FRAMES, sizeof(*out));
	struct sdepot *depot = test_depot(test, 0);
	const struct corpus_stack *stack;
	unsigned int i;

	KUNIT_ASSERT_EQ(test, corpus->nr_stacks, nr_stacks);
	for (i = 0, stack = corpus->stacks; i < nr_stacks; i++, stack++)
		ids[i] = sdepot_save(depot, stack->frames, stack->nr, GFP_KERNEL);
	for (i = 0, stack = corpus->stacks; i < nr_stacks; i++, stack++) {
		KUNIT_ASSERT_EQ(test, sdepot_fetch(depot, ids[i], out, SDEPOT_MAX_FRAMES),
				stack->nr);
		KUNIT_ASSERT_EQ(test, memcmp(out, stack->frames, stack->nr * sizeof(*out)), 0);
		KUNIT_ASSERT_EQ(test, sdepot_save(depot, out, stack->nr, 0), ids[i]);
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, nr_stacks);
	if (nr_stacks > 50000)
		KUNIT_EXPECT_LE(test, stats_of(depot).bytes, 55 * nr_stacks);
}

static void alloc_corpus_round_trips(struct kunit *test)
{
	round_trip(test, "alloc", 5746);
}

static void calls_corpus_round_trips(struct kunit *test)
{
	round_trip(test, "calls", 76773);
}

/* The model is an array: a stack of up to 7 frames, each one of 4 values, is a number. */
static void agrees_with_model(struct kunit *test)
{
	static const unsigned long values[] = { 0, 1, LONG_MIN, LONG_MIN + 1 };
	sdepot_id_t *model = test_array(test, 2 << 14, sizeof(*model));
	struct sdepot *depot = test_depot(test, SZ_256K);
	unsigned int stacks = 0, dropped = 0, op, i;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 20260101);
	for (op = 0; op < 100000; op++) {
		struct test_stack stack = { 1 + prandom_u32_state(&rnd) % 7 };
		u32 bits = prandom_u32_state(&rnd), number = 1;
		sdepot_id_t id;

		for (i = 0; i < stack.nr; i++, bits >>= 2) {
			stack.frames[i] = values[bits & 3];
			number = number << 2 | (bits & 3);
		}
		id = save_stack(depot, stack, bits & 1 ? GFP_KERNEL : GFP_NOWAIT);
		if (model[number])
			KUNIT_ASSERT_EQ(test, id, model[number]);
		if (id)
			KUNIT_ASSERT_TRUE(test, id_names(depot, id, stack));
		stacks += id && !model[number];
		dropped += !id;
		model[number] = id;
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, stacks);
	KUNIT_EXPECT_EQ(test, stats_of(depot).dropped, dropped);
	KUNIT_EXPECT_GT(test, dropped, 0);
}

static u32 hash_of(const struct sdepot *depot, struct test_stack stack)
{
	return sdepot_hash(&depot->table.seed, stack.frames, NULL, stack.nr);
}

static void equal_hashes_get_distinct_ids(struct kunit *test)
{
	sdepot_id_t *ids = test_array(test, 1500, sizeof(*ids));
	struct sdepot *depot = test_depot(test, 0);
	u32 n;

	/* The table grows meanwhile, and their chain is split. */
	for (n = 0; n < 1500; n++) {
		KUNIT_ASSERT_EQ(test, hash_of(depot, colliding_stack(depot, n)),
				hash_of(depot, colliding_stack(depot, 0)));
		ids[n] = save_stack(depot, colliding_stack(depot, n), GFP_KERNEL);
	}
	KUNIT_EXPECT_GT(test, depot->table.nr_buckets, 2 * SDEPOT_CHUNK_SLOTS);
	for (n = 0; n < 1500; n++) {
		KUNIT_ASSERT_TRUE(test, id_names(depot, ids[n], colliding_stack(depot, n)));
		KUNIT_ASSERT_EQ(test, save_stack(depot, colliding_stack(depot, n), 0), ids[n]);
	}
}

/* The comparison is called directly, since the hash would otherwise keep these apart. */
static void every_bit_of_every_frame_counts(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	unsigned int nr, i, bit, same_hash = 0;

	for (nr = 1; nr <= TEST_DEPTH; nr++) {
		struct test_stack stack = nth_stack(12), other;
		u32 place;

		stack.nr = nr;
		place = sdepot_slot(&depot->table.ids, save_stack(depot, stack, GFP_KERNEL))->place;
		KUNIT_ASSERT_TRUE(test,
				  sdepot_store_equal(&depot->table.store, place, stack.frames, nr));
		for (i = 0; i < nr; i++) {
			for (bit = 0; bit < BITS_PER_LONG; bit++) {
				other = stack;
				other.frames[i] ^= BIT(bit);
				KUNIT_ASSERT_FALSE(test,
						   sdepot_store_equal(&depot->table.store, place,
								      other.frames, nr));
				same_hash += hash_of(depot, other) == hash_of(depot, stack);
			}
		}
	}
	KUNIT_EXPECT_LE(test, same_hash, 1);
}

static void addresses_that_never_repeat_fit(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	struct test_stack stack = { TEST_DEPTH };
	unsigned int n, i;

	for (n = 0; n < 10000; n++) {
		for (i = 0; i < TEST_DEPTH; i++)
			stack.frames[i] = n * TEST_DEPTH + i;
		KUNIT_ASSERT_TRUE(test,
				  id_names(depot, save_stack(depot, stack, GFP_KERNEL), stack));
	}
}

static void many_stacks_fit_in_short_chains(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, SZ_1G);
	const struct sdepot_table *table = &depot->table;
	unsigned int longest = 0, len, n;
	sdepot_id_t id;

	KUNIT_ASSERT_EQ(test, save_range(depot, 0, test_many, GFP_KERNEL), 0);
	for (n = 0; n < test_many; n++, cond_resched())
		if (!id_names(depot, save_stack(depot, nth_stack(n), 0), nth_stack(n)))
			break;
	KUNIT_EXPECT_EQ(test, n, test_many);
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, test_many);

	KUNIT_EXPECT_GE(test, table->nr_buckets, test_many);
	for (n = 0; n < table->nr_buckets; n++) {
		id = sdepot_bucket_head(sdepot_bucket(table, n));
		for (len = 0; id; len++)
			id = sdepot_slot(&table->ids, id)->link & table->ids.mask;
		longest = max(longest, len);
	}
	KUNIT_EXPECT_LE(test, longest, 24);
	kunit_info(test, "%u stacks in %llu bytes", test_many, stats_of(depot).bytes);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(alloc_corpus_round_trips),
	KUNIT_CASE(calls_corpus_round_trips),
	KUNIT_CASE(agrees_with_model),
	KUNIT_CASE(equal_hashes_get_distinct_ids),
	KUNIT_CASE(every_bit_of_every_frame_counts),
	KUNIT_CASE(addresses_that_never_repeat_fit),
	KUNIT_CASE(many_stacks_fit_in_short_chains),
	{}
};

static struct kunit_suite table_suite = { .name = "sdepot_table", .test_cases = cases };

kunit_test_suite(table_suite);
