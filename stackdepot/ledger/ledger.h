/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a ledger. */
#ifndef _SDEPOT_INTERNAL_LEDGER_H
#define _SDEPOT_INTERNAL_LEDGER_H

#include <sdepot/tracker.h>

#include "../front/owner.h"
#include "map.h"

struct sdepot_ledger {
	/*
	 * By key. The tag is a stack, of which the entry has a use, or 0 if it is unknown.
	 * The word is the time of the record, or 0 for a tracker's note.
	 */
	struct sdepot_map live;
	/*
	 * By stack, with no use of it: bytes and, in the word, allocations ever recorded.
	 * The tag caches its origin. A race can give a stack two, which reports add up.
	 */
	struct sdepot_map sites;
	struct sdepot *depot;
	const struct sdepot_tracker *tracker;
	struct sdepot_observer __rcu *observer;	/* changes under the registry's lock */
	bool closing;				/* under it too */
	struct sdepot_budget budget;
	atomic64_t mark;

	/* The totals that have no site: its stack is unknown, or has been reclaimed. */
	atomic64_t other_allocs, other_bytes;
	atomic_long_t lost, replaced;

	struct irq_work kick;
	struct work_struct refill_work;
	struct mutex sites_lock;	/* for removing a site, or reading them all */
	u64 swept_at;			/* under it: the depot's count of reclaimed stacks */
	struct sdepot_complaints *complaints;	/* NULL with a tracker */
	struct sdepot_owner owner;		/* of @depot */
};

static inline struct sdepot_ledger *sdepot_owner_to_ledger(struct sdepot_owner *owner)
{
	return container_of(owner, struct sdepot_ledger, owner);
}

#endif /* _SDEPOT_INTERNAL_LEDGER_H */
