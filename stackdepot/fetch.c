// SPDX-License-Identifier: GPL-2.0
/* From an id to frames, and the walk over all ids. */
#include <linux/err.h>
#include <linux/export.h>
#include <linux/minmax.h>

#include "depot.h"

/**
 * sdepot_fetch() - Copy out the frames of a stack, in constant time.
 * @depot: The depot.
 * @id: Any value.
 * @frames: Gets the values that were saved, innermost first.
 * @max: Room in @frames. %SDEPOT_MAX_FRAMES is enough for any stack.
 *
 * Context: Any.
 * Return: The number of frames copied, -ENOENT if @id names no stack, or -EINVAL
 * for a NULL or error @depot or NULL @frames.
 */
int sdepot_fetch(struct sdepot *depot, sdepot_id_t id, unsigned long *frames, unsigned int max)
{
	const struct sdepot_record *record;
	struct sdepot_block *block;
	size_t nr;
	u32 place;

	if (IS_ERR_OR_NULL(depot) || unlikely(!frames && max))
		return -EINVAL;
	place = sdepot_table_place(&depot->table, id);
	if (unlikely(!place))
		return -ENOENT;
	if (unlikely(!max))
		return 0;

	block = sdepot_block_at(&depot->store, place);
	record = sdepot_record_at(block, place);
	nr = min_t(size_t, record->nr, max);
#define ONE(i) (frames[i] = block->addr[record->index[i]])
#define COPY(i, j, k, l) (ONE(i), ONE(j), ONE(k), ONE(l))
	sdepot_by_fours(nr, COPY);
#undef COPY
#undef ONE
	return nr;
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
	iter->end = IS_ERR_OR_NULL(depot) ? 0 : sdepot_table_end(&depot->table);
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
	while (iter->next < iter->end) {
		sdepot_id_t id = iter->next++;

		if (sdepot_table_place(&iter->depot->table, id))
			return id;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(sdepot_iter_next);
