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
		KUNIT_EXPECT_LE(test, stats_of(depot).bytes, 48 * nr_stacks);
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
	KUNIT_EXPECT_GT(test, sdepot_partition(&depot->table.ids, ids[0])->nr_buckets,
			2 * SDEPOT_CHUNK_BUCKETS);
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
		struct sdepot_stack stored;
		sdepot_id_t id;

		stack.nr = nr;
		id = save_stack(depot, stack, GFP_KERNEL);
		stored = sdepot_stack_in(&depot->table, sdepot_slot(&depot->table.ids, id));
		KUNIT_ASSERT_TRUE(test, sdepot_stack_equal(stored, stack.frames, nr));
		for (i = 0; i < nr; i++) {
			for (bit = 0; bit < BITS_PER_LONG; bit++) {
				other = stack;
				other.frames[i] ^= BIT(bit);
				KUNIT_ASSERT_FALSE(test, sdepot_stack_equal(stored, other.frames, nr));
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
	unsigned int longest = 0, buckets = 0, len, seq, n;
	const struct sdepot_partition *p;

	KUNIT_ASSERT_EQ(test, save_range(depot, 0, test_many, GFP_KERNEL), 0);
	for (n = 0; n < test_many; n++, cond_resched())
		if (!id_names(depot, save_stack(depot, nth_stack(n), 0), nth_stack(n)))
			break;
	KUNIT_EXPECT_EQ(test, n, test_many);
	KUNIT_EXPECT_EQ(test, stats_of(depot).stacks, test_many);

	sdepot_for_each_partition(p, &table->ids) {
		for (n = 0; n < p->nr_buckets; n++) {
			seq = sdepot_bucket_head(sdepot_bucket(p, n)) & table->seq_mask;
			for (len = 0; seq; len++)
				seq = *sdepot_link(p, seq) & table->seq_mask;
			longest = max(longest, len);
		}
		buckets += p->nr_buckets;
	}
	KUNIT_EXPECT_GE(test, buckets, test_many / 2);
	KUNIT_EXPECT_LE(test, longest, 32);
	kunit_info(test, "%u stacks in %llu bytes", test_many, stats_of(depot).bytes);
}

static void partition_grows_alone_and_ids_name_it(struct kunit *test)
{
	struct sdepot *depot = test_depot(test, 0);
	const struct sdepot_ids *ids = &depot->table.ids;
	const struct sdepot_partition *chosen = sdepot_partition(ids, 5), *p;
	u32 saved = 0, n;

	/* Enough to outgrow its first directory. */
	for (n = 0; saved < 12000; n++, cond_resched()) {
		sdepot_id_t id;

		if (sdepot_partition(ids, hash_of(depot, nth_stack(n))) != chosen)
			continue;
		id = save_stack(depot, nth_stack(n), GFP_KERNEL);
		saved++;
		KUNIT_ASSERT_EQ(test, id % SDEPOT_MAX_PARTITIONS, 5);
		KUNIT_ASSERT_LT(test, id / SDEPOT_MAX_PARTITIONS, saved + 2 * SDEPOT_CHUNK_SLOTS);
		KUNIT_ASSERT_TRUE(test, id_names(depot, id, nth_stack(n)));
	}
	KUNIT_EXPECT_NOT_NULL(test, chosen->outgrown[0]);
	sdepot_for_each_partition(p, ids) {
		KUNIT_EXPECT_EQ(test, p->nr_slots > SDEPOT_CHUNK_SLOTS, p == chosen);
		KUNIT_EXPECT_EQ(test, p->nr_buckets > SDEPOT_CHUNK_BUCKETS, p == chosen);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(alloc_corpus_round_trips),
	KUNIT_CASE(calls_corpus_round_trips),
	KUNIT_CASE(agrees_with_model),
	KUNIT_CASE(equal_hashes_get_distinct_ids),
	KUNIT_CASE(every_bit_of_every_frame_counts),
	KUNIT_CASE(addresses_that_never_repeat_fit),
	KUNIT_CASE(many_stacks_fit_in_short_chains),
	KUNIT_CASE(partition_grows_alone_and_ids_name_it),
	{}
};

static struct kunit_suite table_suite = { .name = "sdepot_table", .test_cases = cases };

kunit_test_suite(table_suite);
