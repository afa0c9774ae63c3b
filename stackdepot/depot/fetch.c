// SPDX-License-Identifier: GPL-2.0
/* From an id to frames, and the walk over all ids. */
#include <linux/err.h>
#include <linux/export.h>
#include <linux/minmax.h>

#include "depot.h"

#define ONE(i)			(frames[i] = addrs->addr[index[i]])
#define COPY(i, j, k, l)	(ONE(i), ONE(j), ONE(k), ONE(l), true)
#define COPY_FROM(i)		((void)COPY(i, (i) + 1, (i) + 2, (i) + 3))

static __always_inline void copy_run(unsigned long *frames, const struct sdepot_addrs *addrs,
				     const u16 *index, size_t nr)
{
	sdepot_by_fours(nr, COPY);
}

static __always_inline size_t copy_stack(unsigned long *frames, struct sdepot_stack stack,
					 size_t max)
{
	size_t nr = min_t(size_t, stack.record->nr, max);
	size_t own = stack.record->nr - stack.record->shared;
	const struct sdepot_addrs *addrs = stack.addrs;
	const u16 *index = stack.record->index;

	if (unlikely(nr > own)) {
		copy_run(frames + own, addrs, index - index[own], nr - own);
		copy_run(frames, addrs, index, own);
	} else if (likely(nr >= 4 && nr <= 12)) {
		/* Most stacks. Three overlapping copies cost less than a loop's branch. */
		COPY_FROM(0);
		COPY_FROM(nr / 2 - 2);
		COPY_FROM(nr - 4);
	} else {
		copy_run(frames, addrs, index, nr);
	}
	return nr;
}

/**
 * sdepot_fetch() - Copy out the frames of a stack, in constant time.
 * @depot: The depot.
 * @id: Any value.
 * @frames: Gets the values that were saved, innermost first.
 * @max: Room in @frames. %SDEPOT_MAX_FRAMES is enough for any stack.
 *
 * Context: Any.
 * Return: The number of frames copied; -ESTALE if the stack was reclaimed; -ENOENT
 * if @id never named one; or -EINVAL for a NULL or error @depot or NULL @frames.
 */
int sdepot_fetch(struct sdepot *depot, sdepot_id_t id, unsigned long *frames, unsigned int max)
{
	const struct sdepot_slot *slot;
	int ret = 0;

	if (IS_ERR_OR_NULL(depot) || unlikely(!frames && max))
		return -EINVAL;
	rcu_read_lock_sched_notrace();
	slot = sdepot_ids_find(&depot->table.ids, id);
	if (unlikely(!slot))
		ret = sdepot_ids_error(&depot->table.ids, id);
	else if (likely(max))
		ret = copy_stack(frames, sdepot_stack_in(&depot->table, slot), max);
	rcu_read_unlock_sched_notrace();
	return ret;
}
EXPORT_SYMBOL_GPL(sdepot_fetch);

/**
 * sdepot_iter_start() - Begin a walk, as sdepot_for_each() does.
 * @iter: The walk.
 * @depot: The depot. NULL or an error gives an empty walk.
 *
 * Context: Any.
 */
void sdepot_iter_start(struct sdepot_iter *iter, struct sdepot *depot)
{
	iter->depot = depot;
	iter->next = 0;
	iter->end = IS_ERR_OR_NULL(depot) ? 0 : sdepot_ids_end(&depot->table.ids);
}
EXPORT_SYMBOL_GPL(sdepot_iter_start);

/**
 * sdepot_iter_next() - Take one step of a walk.
 * @iter: The walk.
 *
 * Context: Any.
 * Return: The next id, or 0 at the end.
 */
sdepot_id_t sdepot_iter_next(struct sdepot_iter *iter)
{
	sdepot_id_t id = 0;

	for (; !id && iter->next < iter->end; iter->next++) {
		const struct sdepot_ids *ids = &iter->depot->table.ids;

		rcu_read_lock_sched_notrace();
		id = sdepot_ids_at(ids, iter->next);
		rcu_read_unlock_sched_notrace();
	}
	return id;
}
EXPORT_SYMBOL_GPL(sdepot_iter_next);
