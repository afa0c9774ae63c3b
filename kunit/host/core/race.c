// SPDX-License-Identifier: GPL-2.0
/* Threads save, get and put the same new stacks, while the depot grows, packs and reclaims. */
#include "../../helpers/stacks.h"

#define NR_THREADS	4
#define NR_HELD		64

static struct sdepot *depot;
static atomic_t ticket, running;

static void *user(void *arg)
{
	struct { sdepot_id_t id; struct test_stack stack; } held[NR_HELD] = {}, *h;
	gfp_t gfp = (long)arg % 2 ? GFP_KERNEL : GFP_NOWAIT;
	u32 n;

	while ((n = __atomic_fetch_add(&ticket.counter, 1, __ATOMIC_RELAXED)) < 400000) {
		h = &held[n % NR_HELD];
		assert(!h->id || id_names(depot, h->id, h->stack));
		sdepot_put(depot, h->id);
		h->stack = n % 16 ? nth_stack(n / 4) : colliding_stack(depot, n / 64 % 200);
		h->id = (n % 499 ? get_stack : save_stack)(depot, h->stack, gfp);
		assert(h->id || gfp == GFP_NOWAIT);
	}
	atomic_dec(&running);
	return NULL;
}

static void run(size_t max_bytes)
{
	pthread_t threads[NR_THREADS];
	struct sdepot_iter iter;
	unsigned long frames[4];
	sdepot_id_t id;
	long i;

	depot = sdepot_alloc(max_bytes);
	atomic_set(&ticket, 0);
	atomic_set(&running, NR_THREADS);
	for (i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, user, (void *)i);
	for (i = 0; atomic_read(&running); i++, sched_yield()) {
		shim_run_work(&depot->refill_work);
		shim_run_work(&depot->reclaim_work);
		if (i % 16)
			continue;
		sdepot_pack(depot);
		sdepot_for_each(id, &iter, depot) {
			int nr = sdepot_fetch(depot, id, frames, 4);

			assert(nr == 4 || nr == -ESTALE);
		}
	}
	for (i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	assert(!stats_of(depot).extra_puts);
	assert(!stats_of(depot).reclaimed == (max_bytes == SDEPOT_DEFAULT_BYTES));
	sdepot_free(depot);
}

int main(void)
{
	run(SDEPOT_DEFAULT_BYTES);
	run(300000);
	return 0;
}
