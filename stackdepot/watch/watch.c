// SPDX-License-Identifier: GPL-2.0
/* The list of active watches, which every hook reads. */
#include "watch.h"

DEFINE_MUTEX(watch_lock);
LIST_HEAD(watch_active);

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
