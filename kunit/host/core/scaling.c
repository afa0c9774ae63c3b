// SPDX-License-Identifier: GPL-2.0
/* Saves a second with one thread and with two. The best of 21 rounds counts. */
#include <malloc.h>
#include <stdio.h>
#include <time.h>

#include "../../helpers/stacks.h"

#define SAVES 400000	/* in all, so that the depot ends the same size with either */

static struct sdepot *depot;
static long nr_threads;
static u32 distinct;	/* stacks that all threads hit, or 0 for new ones */

static void *saver(void *arg)
{
	u32 share = SAVES / nr_threads, first = (long)arg * share;

	for (u32 n = first; n < first + share; n++)
		assert(save_stack(depot, nth_stack(distinct ? n % distinct : n), GFP_KERNEL));
	return NULL;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double rate(long threads_wanted)
{
	pthread_t threads[2];
	double best = 0;

	nr_threads = threads_wanted;
	for (int round = 0; round < 21; round++) {
		double start;

		depot = sdepot_alloc(SDEPOT_DEFAULT_BYTES);
		start = now();
		for (long i = 0; i < nr_threads; i++)
			pthread_create(&threads[i], NULL, saver, (void *)i);
		for (long i = 0; i < nr_threads; i++)
			pthread_join(threads[i], NULL);
		best = max(best, SAVES / (now() - start) / 1e6);
		sdepot_free(depot);
	}
	return best;
}

static void report(const char *what, u32 stacks)
{
	double one, two;

	distinct = stacks;
	one = rate(1);
	two = rate(2);
	printf("%-40s %10.1f %10.1f %8.2fx\n", what, one, two, two / one);
}

int main(void)
{
	/* Keep freed memory, since a kernel's allocations take no page faults. */
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	mallopt(M_MMAP_THRESHOLD, 1 << 24);
	printf("%-40s %10s %10s %9s\n", "userspace, millions a second", "1 core", "2 cores",
	       "ratio");
	report("hits on one stack", 1);
	report("hits on 5,000 stacks", 5000);
	report("inserts", 0);
	return 0;
}
