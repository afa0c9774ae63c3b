// SPDX-License-Identifier: GPL-2.0
/* A watch, and the list of active ones, which every hook reads. */
#include <linux/slab.h>

#include "watch.h"

DEFINE_MUTEX(watch_lock);
LIST_HEAD(watch_active);

/* Free it with kvfree(). */
struct watch *watch_alloc(const struct watch_request *request)
{
	struct watch *watch = kvzalloc(sizeof(*watch), GFP_KERNEL);
	struct member *member;

	if (!watch)
		return NULL;
	watch->request = *request;
	watch->command = request->command;
	watch->whole_kernel = !strcmp(watch_name(watch), WATCH_ALL);
	watch->members_end = watch->members + request->nr;
	INIT_LIST_HEAD(&watch->leftovers);
	for_each_watched(member, watch) {
		member->watch = watch;
		member->name = watch->request.names[member - watch->members];
		member->exactly = request->exactly;
	}
	return watch;
}

/* Whether @addr is in the code or data of a member, or was when that was last loaded. */
bool watch_covers(const struct watch *watch, unsigned long addr)
{
	const struct member *member;
	size_t i;

	for_each_watched(member, watch)
		for (i = 0; i < MODULE_REGIONS; i++)
			if (range_has(member->regions[i], addr))
				return true;
	return false;
}

/* A stack that the depot had no room for counts as the driver's. */
union stack_tag tag_of(const struct watch *watch, sdepot_id_t site)
{
	unsigned long frame = 0;

	sdepot_fetch(watch->depot, site, &frame, 1);
	return (union stack_tag){ sdepot_tag_value(frame) };
}

void watch_set_text(struct sdepot_range *text, struct sdepot_range to)
{
	if (to.size)
		WRITE_ONCE(text->start, to.start);
	/* Pairs with in_text(). */
	smp_store_release(&text->size, to.size);
}

void watch_activate(struct watch *watch)
{
	lockdep_assert_held(&watch_lock);
	watch->is_active = true;
	list_add_tail_rcu(&watch->active, &watch_active);
}

/* A hook may still use @watch until a grace period has passed. */
void watch_deactivate(struct watch *watch)
{
	lockdep_assert_held(&watch_lock);
	watch->is_active = false;
	list_del_rcu(&watch->active);
}
