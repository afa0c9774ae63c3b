/* SPDX-License-Identifier: GPL-2.0 */
/* How front/ calls the higher layer that a depot is part of, without depending on it. */
#ifndef _SDEPOT_FRONT_OWNER_H
#define _SDEPOT_FRONT_OWNER_H

#include "../depot/depot.h"

/* Embedded in the owning object. */
struct sdepot_owner {
	/* Add lines to the depot's "stats" file. */
	int (*show_stats)(struct sdepot_owner *owner, struct seq_file *seq);
	/* Destroy the owner, and the depot with it, because sdepot.ko is unloading. */
	void (*destroy)(struct sdepot_owner *owner);
};

/* The depot's files already exist, so @owner must be ready for calls. */
static inline void sdepot_set_owner(struct sdepot *depot, struct sdepot_owner *owner)
{
	/* Pairs with sdepot_owner_of(). */
	smp_store_release(&depot->owner, owner);
}

static inline struct sdepot_owner *sdepot_owner_of(const struct sdepot *depot)
{
	/* Pairs with sdepot_set_owner(). */
	return smp_load_acquire(&depot->owner);
}

#endif /* _SDEPOT_FRONT_OWNER_H */
