/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a ledger. */
#ifndef _SDEPOT_INTERNAL_LEDGER_H
#define _SDEPOT_INTERNAL_LEDGER_H

#include <sdepot/tracker.h>

#include "../front/owner.h"
#include "map.h"

struct sdepot_ledger {
	/*
	 * The live entries, by key. An entry's tag is the id of its stack, to which it
	 * holds a reference, or 0 if the stack is unknown. Its word is the time when it
	 * was added, or 0 for a tracker's note.
	 */
	struct sdepot_map live;
	/*
	 * The totals of each stack, by id, with no reference held. An entry's size is the
	 * bytes ever added and its word the number of allocations; its tag caches the
	 * stack's origin. A race can give a stack two entries, which reports add up.
	 */
	struct sdepot_map sites;
	struct sdepot *depot;
	const struct sdepot_tracker *tracker;
	struct sdepot_observer __rcu *observer;	/* changes under the registry's lock */
	bool closing;				/* under the same lock */
	struct sdepot_budget budget;
	atomic64_t mark;
	struct sdepot_report *at_mark;		/* what was live then, or NULL; under @sites_lock */
	atomic_long_t last_ref;

	/* Totals for the stacks that are unknown or have been reclaimed. */
	atomic64_t other_allocs, other_bytes;
	atomic_long_t lost, replaced;

	struct irq_work kick;
	struct work_struct refill_work;
	struct mutex sites_lock;	/* held to remove a site, or to read them all */
	u64 swept_at;			/* the depot's "reclaimed" at the last sweep */
	struct sdepot_bad_releases *bad_releases;	/* NULL with a tracker */
	struct sdepot_owner owner;		/* of @depot */
};

static inline struct sdepot_ledger *sdepot_owner_to_ledger(struct sdepot_owner *owner)
{
	return container_of(owner, struct sdepot_ledger, owner);
}

#endif /* _SDEPOT_INTERNAL_LEDGER_H */
