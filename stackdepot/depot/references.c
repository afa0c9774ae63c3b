// SPDX-License-Identifier: GPL-2.0
/* Use counts, by id. */
#include <linux/err.h>
#include <linux/export.h>

#include "depot.h"

/**
 * sdepot_hold() - Take one more use of a stack.
 * @depot: The depot.
 * @id: Any value. An unused stack that is still cached comes back into use.
 *
 * Context: Any.
 * Return: 0, or an error as from sdepot_fetch().
 */
int sdepot_hold(struct sdepot *depot, sdepot_id_t id)
{
	struct sdepot_ids *ids;
	int err;

	if (IS_ERR_OR_NULL(depot))
		return -EINVAL;
	ids = &depot->table.ids;
	rcu_read_lock_sched_notrace();
	if (sdepot_ids_find(ids, id))
		err = sdepot_ids_add_use(ids, id & ids->mask, true) ? 0 : -ESTALE;
	else
		err = sdepot_ids_error(ids, id);
	rcu_read_unlock_sched_notrace();
	return err;
}
EXPORT_SYMBOL_GPL(sdepot_hold);

/**
 * sdepot_put() - Drop one use of a stack.
 * @depot: The depot. NULL or an error is ignored.
 * @id: Any value. 0 is ignored, so a get that failed needs no special case.
 *
 * A stack with no uses stays, under the same id, until the depot needs its room.
 * A put with no use to drop is counted, and does nothing else.
 *
 * Context: Any.
 */
void sdepot_put(struct sdepot *depot, sdepot_id_t id)
{
	struct sdepot_ids *ids;

	if (IS_ERR_OR_NULL(depot) || !id)
		return;
	ids = &depot->table.ids;
	rcu_read_lock_sched_notrace();
	if (unlikely(!sdepot_ids_find(ids, id) || !sdepot_ids_drop_use(ids, id & ids->mask)))
		sdepot_count(depot, SDEPOT_EXTRA_PUTS);
	rcu_read_unlock_sched_notrace();
}
EXPORT_SYMBOL_GPL(sdepot_put);

/**
 * sdepot_uses() - Read a stack's use count.
 * @depot: The depot.
 * @id: Any value.
 *
 * A count saturates just short of one use for each 16 bytes of the budget.
 *
 * Context: Any.
 * Return: The count; %SDEPOT_FOR_GOOD if it has saturated or the stack was saved
 * plainly; or an error as from sdepot_fetch().
 */
int sdepot_uses(struct sdepot *depot, sdepot_id_t id)
{
	const struct sdepot_slot *slot;
	const struct sdepot_ids *ids;
	u32 uses;

	if (IS_ERR_OR_NULL(depot))
		return -EINVAL;
	ids = &depot->table.ids;
	rcu_read_lock_sched_notrace();
	slot = sdepot_ids_find(ids, id);
	uses = slot ? atomic_read(&slot->state) & ids->mask : SDEPOT_VACANT;
	rcu_read_unlock_sched_notrace();

	if (uses == SDEPOT_VACANT)
		return slot ? -ESTALE : sdepot_ids_error(ids, id);
	return uses == ids->mask ? SDEPOT_FOR_GOOD : uses - SDEPOT_UNUSED;
}
EXPORT_SYMBOL_GPL(sdepot_uses);
