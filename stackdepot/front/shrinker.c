// SPDX-License-Identifier: GPL-2.0
/*
 * The shrinker. A reclaim pass visits every stack, allocates, and waits for several
 * expedited grace periods. That is too much for a task in memory reclaim, so a worker
 * makes the pass.
 */
#include "../compat.h"
#include "../depot/reclaim.h"
#include "registry.h"
#include "shrinker.h"

static struct shrinker *shrinker;
static struct workqueue_struct *shrink_wq;

static unsigned long count(struct shrinker *unused, struct shrink_control *sc)
{
	const struct sdepot *depot;
	unsigned long stacks = 0;

	/* Trylock: the holder's own allocation may have started this reclaim. */
	if (!mutex_trylock(&sdepot_registry_lock))
		return 0;
	list_for_each_entry(depot, &sdepot_registry, node)
		stacks += sdepot_reclaimable(depot);
	mutex_unlock(&sdepot_registry_lock);
	return stacks;
}

/* Return about how many stacks were evicted or packed. */
static unsigned long reclaim_all(void)
{
	unsigned long stacks = 0;
	struct sdepot *depot;

	mutex_lock(&sdepot_registry_lock);
	list_for_each_entry(depot, &sdepot_registry, node) {
		unsigned long work;

		mutex_lock(&depot->rewrite_lock);
		work = sdepot_reclaimable(depot);
		if (work)
			sdepot_reclaim(depot, GFP_NOIO | __GFP_NORETRY | __GFP_NOMEMALLOC);
		mutex_unlock(&depot->rewrite_lock);
		stacks += work;
	}
	mutex_unlock(&sdepot_registry_lock);
	return stacks;
}

static void shrink_work_fn(struct work_struct *work)
{
	reclaim_all();
}

static DECLARE_WORK(shrink_work, shrink_work_fn);

/* A pass cannot be made in part, so this ignores how many objects were asked for. */
static unsigned long scan(struct shrinker *unused, struct shrink_control *sc)
{
	/* A write to drop_caches is not memory reclaim, and expects the memory back on return. */
	if (!(current->flags & PF_MEMALLOC))
		return reclaim_all() ?: SHRINK_STOP;
	queue_work(shrink_wq, &shrink_work);
	return SHRINK_STOP;
}

int sdepot_shrinker_init(void)
{
	static const struct shrinker ops = {
		.count_objects = count,
		.scan_objects = scan,
		.seeks = DEFAULT_SEEKS,
	};

	/* The work must run even when there is no memory for a new worker thread. */
	shrink_wq = alloc_workqueue(KBUILD_MODNAME "_shrink", WQ_UNBOUND | WQ_MEM_RECLAIM, 1);
	if (!shrink_wq)
		return -ENOMEM;
	shrinker = sdepot_shrinker_register(&ops);
	if (!shrinker) {
		destroy_workqueue(shrink_wq);
		return -ENOMEM;
	}
	return 0;
}

void sdepot_shrinker_exit(void)
{
	shrinker_free(shrinker);
	destroy_workqueue(shrink_wq);
}
