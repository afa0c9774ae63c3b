// SPDX-License-Identifier: GPL-2.0
/* Reference counts, by id. */
#include <linux/err.h>
#include <linux/export.h>

#include "depot.h"

/**
 * sdepot_hold() - Take another reference to a stack.
 * @depot: The depot.
 * @id: Any value. It may name an unused stack that has not been reclaimed yet.
 *
 * Context: Any.
 * Return: 0, or an error as from sdepot_fetch().
 */
int sdepot_hold(struct sdepot *depot, sdepot_id_t id)
{
	struct sdepot_slot *slot;
	struct sdepot_ids *ids;
	int err;

	if (IS_ERR_OR_NULL(depot))
		return -EINVAL;
	ids = &depot->table.ids;
	rcu_read_lock_sched_notrace();
	slot = sdepot_ids_find(ids, id);
	if (slot)
		err = sdepot_ids_get(ids, slot, id & ids->mask, true) ? 0 : -ESTALE;
	else
		err = sdepot_ids_error(ids, id);
	rcu_read_unlock_sched_notrace();
	return err;
}
EXPORT_SYMBOL_GPL(sdepot_hold);

/**
 * sdepot_put() - Drop a reference to a stack.
 * @depot: The depot. NULL or an error is ignored.
 * @id: Any value. 0 is ignored, so a get that failed needs no special case.
 *
 * A stack with no references stays, under the same id, until the depot needs its room.
 * A put with no reference to drop is counted, and does nothing else.
 *
 * Context: Any.
 */
void sdepot_put(struct sdepot *depot, sdepot_id_t id)
{
	struct sdepot_slot *slot;
	struct sdepot_ids *ids;

	if (IS_ERR_OR_NULL(depot) || !id)
		return;
	ids = &depot->table.ids;
	rcu_read_lock_sched_notrace();
	slot = sdepot_ids_find(ids, id);
	if (unlikely(!slot || !sdepot_ids_put(ids, slot, id)))
		sdepot_count(depot, SDEPOT_EXTRA_PUTS);
	rcu_read_unlock_sched_notrace();
}
EXPORT_SYMBOL_GPL(sdepot_put);

/**
 * sdepot_uses() - Read a stack's reference count.
 * @depot: The depot.
 * @id: Any value.
 *
 * A count saturates just short of one reference for each 16 bytes of the budget.
 *
 * Context: Any.
 * Return: The count; %SDEPOT_FOR_GOOD if the stack is pinned, by sdepot_save() or
 * because its count saturated; or an error as from sdepot_fetch().
 */
int sdepot_uses(struct sdepot *depot, sdepot_id_t id)
{
	const struct sdepot_slot *slot;
	const struct sdepot_ids *ids;
	u32 refs;

	if (IS_ERR_OR_NULL(depot))
		return -EINVAL;
	ids = &depot->table.ids;
	rcu_read_lock_sched_notrace();
	slot = sdepot_ids_find(ids, id);
	refs = slot ? atomic_read(&slot->state) & ids->mask : SDEPOT_VACANT;
	rcu_read_unlock_sched_notrace();

	if (refs == SDEPOT_VACANT)
		return slot ? -ESTALE : sdepot_ids_error(ids, id);
	return refs == ids->mask ? SDEPOT_FOR_GOOD : refs - SDEPOT_UNUSED;
}
EXPORT_SYMBOL_GPL(sdepot_uses);
