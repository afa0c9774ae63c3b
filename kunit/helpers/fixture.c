// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/workqueue.h>

#include "fixture.h"

unsigned int test_many = 100000;
module_param_named(many, test_many, uint, 0400);
MODULE_PARM_DESC(many, "Stacks in the largest test, at about 40 bytes each; others scale with it");

static void keep(struct kunit *test, kunit_resource_free_t free, void *data)
{
	struct kunit_resource *res = kunit_kzalloc(test, sizeof(*res), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, res);
	kunit_add_resource(test, NULL, free, res, data);
}

static void free_depot(struct kunit_resource *res)
{
	sdepot_destroy(res->data);
}

struct sdepot *test_depot(struct kunit *test, size_t max_bytes)
{
	static unsigned int serial;
	struct sdepot *depot;
	char name[24];

	snprintf(name, sizeof(name), "kunit.%u", serial++);
	depot = sdepot_create(name, &(struct sdepot_config){ .max_bytes = max_bytes });
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, depot);
	keep(test, free_depot, depot);
	return depot;
}

static void free_ledger(struct kunit_resource *res)
{
	sdepot_ledger_destroy(res->data);
}

struct sdepot_ledger *test_ledger(struct kunit *test, const struct sdepot_ledger_config *config)
{
	struct sdepot_ledger *ledger = sdepot_ledger_create("kunit.ledger", config);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ledger);
	keep(test, free_ledger, ledger);
	return ledger;
}

static void free_array(struct kunit_resource *res)
{
	kvfree(res->data);
}

void *test_array(struct kunit *test, size_t n, size_t size)
{
	void *array = kvcalloc(n, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, array);
	keep(test, free_array, array);
	return array;
}

static void free_corpus(struct kunit_resource *res)
{
	corpus_free(res->data);
}

const struct corpus *test_corpus(struct kunit *test, const char *name)
{
	struct corpus *corpus = test_array(test, 1, sizeof(*corpus));
	int err = corpus_load(corpus, name);

	keep(test, free_corpus, corpus);
	if (err == -ENOENT)
		kunit_skip(test, "needs kunit/corpus unpacked in /corpus");
	KUNIT_ASSERT_EQ(test, err, 0);
	return corpus;
}

unsigned int save_range(struct sdepot *depot, u32 from, u32 to, gfp_t gfp)
{
	unsigned int failed = 0;

	for (; from < to; from++) {
		failed += !save_stack(depot, nth_stack(from), gfp);
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return failed;
}

struct thread {
	struct work_struct work;
	void (*fn)(void *data, unsigned int thread);
	void *data;
	unsigned int number;
};

static void thread_main(struct work_struct *work)
{
	struct thread *thread = container_of(work, struct thread, work);

	thread->fn(thread->data, thread->number);
}

unsigned int nr_test_threads(void)
{
	return 2 * num_online_cpus();
}

void run_threads(struct kunit *test, void (*fn)(void *data, unsigned int thread), void *data)
{
	unsigned int nr = nr_test_threads(), i;
	struct thread *threads = test_array(test, nr, sizeof(*threads));

	for (i = 0; i < nr; i++) {
		threads[i] = (struct thread){ .fn = fn, .data = data, .number = i };
		INIT_WORK(&threads[i].work, thread_main);
		queue_work_on(cpumask_local_spread(i, NUMA_NO_NODE), system_long_wq,
			      &threads[i].work);
	}
	for (i = 0; i < nr; i++)
		flush_work(&threads[i].work);
}

MODULE_DESCRIPTION("KUnit suites for sdepot");
MODULE_LICENSE("GPL");
