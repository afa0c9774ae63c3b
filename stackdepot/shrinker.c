// SPDX-License-Identifier: GPL-2.0
/* The kernel's way to ask for memory. Each lock is a trylock, since its holder may be why. */
#include "compat.h"
#include "depot.h"
#include "registry.h"

static struct shrinker *shrinker;

static unsigned long count(struct shrinker *unused, struct shrink_control *sc)
{
	const struct sdepot *depot;
	unsigned long stacks = 0;

	if (!mutex_trylock(&sdepot_registry_lock))
		return 0;
	list_for_each_entry(depot, &sdepot_registry, node)
		stacks += sdepot_reclaimable(depot);
	mutex_unlock(&sdepot_registry_lock);
	return stacks;
}

/* A pass cannot be made in part, so this does more than it is asked to. */
static unsigned long scan(struct shrinker *unused, struct shrink_control *sc)
{
	unsigned long stacks = 0;
	struct sdepot *depot;

	if (!mutex_trylock(&sdepot_registry_lock))
		return SHRINK_STOP;
	list_for_each_entry(depot, &sdepot_registry, node) {
		unsigned long work = sdepot_reclaimable(depot);

		if (!work || !mutex_trylock(&depot->rewrite_lock))
			continue;
		sdepot_reclaim(depot, GFP_NOIO | __GFP_NORETRY | __GFP_NOMEMALLOC);
		mutex_unlock(&depot->rewrite_lock);
		stacks += work;
	}
	mutex_unlock(&sdepot_registry_lock);
	return stacks ?: SHRINK_STOP;
}

int sdepot_shrinker_init(void)
{
	static const struct shrinker ops = {
		.count_objects = count,
		.scan_objects = scan,
		.seeks = DEFAULT_SEEKS,
	};

	shrinker = sdepot_shrinker_register(&ops);
	return shrinker ? 0 : -ENOMEM;
}

void sdepot_shrinker_exit(void)
{
	shrinker_free(shrinker);
}
