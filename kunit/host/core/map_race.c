// SPDX-License-Identifier: GPL-2.0
/*
 * Threads insert, find and remove keys in the ledger's map while it grows and is walked.
 * The busy keys share two buckets, so that entries are reused under their readers' feet.
 */
#include "../../../stackdepot/ledger/map.h"

#define NR_THREADS	4
#define NR_OWN		8	/* keys that each thread turns over */
#define NR_STAYING	12000	/* enough for a second table */
#define ROUNDS		60000

static struct sdepot_budget budget = { .max = 4 << 20 };
static struct sdepot_map map;
static unsigned long own_keys[NR_THREADS][NR_OWN], contested_key;
static atomic_t running, contested_in, contested_out;

static struct sdepot_value value_of(unsigned long key)
{
	return (struct sdepot_value){ key, key * 3, key * 5, key * 7 };
}

static void check(struct sdepot_value value)
{
	struct sdepot_value want = value_of(value.key);

	assert(value.tag == want.tag && value.size == want.size && value.word == want.word);
}

static void insert(unsigned long key)
{
	struct sdepot_value value = value_of(key);

	while (!sdepot_map_insert(&map, &value))
		assert(!sdepot_map_grow(&map, GFP_KERNEL));
}

static bool take_out(unsigned long key)
{
	struct sdepot_value value;

	if (!sdepot_map_remove(&map, key, &value))
		return false;
	assert(value.key == key);
	check(value);
	return true;
}

static void expect_present(unsigned long key)
{
	const struct sdepot_entry *entry = sdepot_map_find(&map, key);
	struct sdepot_value value;

	assert(entry && sdepot_map_read(entry, &value) && value.key == key);
	check(value);
}

/* Thread 0 inserts the contested key whenever it is out, and all race to remove it. */
static void contest(long thread)
{
	if (!thread && atomic_read(&contested_in) == atomic_read_acquire(&contested_out)) {
		atomic_inc(&contested_in);
		insert(contested_key);
	} else if (take_out(contested_key)) {
		__atomic_fetch_add(&contested_out.counter, 1, __ATOMIC_RELEASE);
	}
}

static void *user(void *arg)
{
	long thread = (long)arg;
	const unsigned long *keys = own_keys[thread];

	for (u32 n = 0; n < NR_OWN; n++)
		insert(keys[n]);
	for (u32 n = 0; n < ROUNDS; n++) {
		unsigned long key = keys[n % NR_OWN];

		assert(take_out(key) && !sdepot_map_find(&map, key));
		expect_present(keys[(n + 1) % NR_OWN]);
		insert(key);
		contest(thread);
		if (n < NR_STAYING / NR_THREADS * 8 && !(n % 8))
			insert(BIT(32) + n / 8 * NR_THREADS + thread);
	}
	atomic_dec(&running);
	return NULL;
}

static u32 walk(void)
{
	struct sdepot_value value;
	u32 count = 0;

	for (u32 n = 0; n < sdepot_map_nr_entries(&map); n++) {
		if (!sdepot_map_read(sdepot_map_entry(&map, n), &value))
			continue;
		/* A key that leaves an entry and comes back may be read with another's value. */
		if (value.key >= BIT(32))
			check(value);
		count++;
	}
	return count;
}

/* The next key that is in one of the first two buckets of the first two tables. */
static unsigned long colliding_key(void)
{
	static unsigned long key;

	while (hash_long(++key, 15) > 1)
		;
	return key;
}

int main(void)
{
	pthread_t threads[NR_THREADS];

	assert(!sdepot_map_init(&map, &budget, 256));
	contested_key = colliding_key();
	for (u32 n = 0; n < NR_THREADS * NR_OWN; n++)
		own_keys[n / NR_OWN][n % NR_OWN] = colliding_key();

	atomic_set(&running, NR_THREADS);
	for (long i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, user, (void *)i);
	for (; atomic_read(&running); sched_yield()) {
		assert(!sdepot_map_grow(&map, GFP_KERNEL));
		walk();
	}
	for (long i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	assert(atomic_read(&contested_out) > 0);
	assert(atomic_read(&contested_in) == atomic_read(&contested_out) + take_out(contested_key));
	for (u32 n = 0; n < NR_STAYING; n++)
		expect_present(BIT(32) + n);
	assert(walk() == NR_STAYING + NR_THREADS * NR_OWN);
	assert(map.nr_tables == 2);
	sdepot_map_free(&map);
	return 0;
}
