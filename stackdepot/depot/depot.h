/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a depot. Documentation/locking.rst has the rules for all of it. */
#ifndef _SDEPOT_INTERNAL_DEPOT_H
#define _SDEPOT_INTERNAL_DEPOT_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "../store/kept_names.h"
#include "../table/table.h"

struct seq_file;

enum sdepot_counter {
	SDEPOT_DROPPED,
	SDEPOT_TRUNCATED,
	SDEPOT_REFILLS,
	SDEPOT_UNLOADED,
	SDEPOT_NAMES_LOST,
	SDEPOT_EXTRA_PUTS,
	SDEPOT_NR_COUNTERS
};

struct sdepot {
	struct sdepot_table table;
	u32 stamp;	/* of valid memos; changes under the rewrite lock */
	struct sdepot_budget budget;
	atomic_long_t counters[SDEPOT_NR_COUNTERS];

	/* The store grows under this. As for a partition's lock, its holder never allocates. */
	struct mutex refill_lock;
	struct irq_work refill_kick;
	struct work_struct refill_work;

	/* Held to evict, move or retire stacks. Its holder allocates with GFP_NOIO. */
	struct mutex rewrite_lock;
	bool compacting;	/* written under it; read with no lock */
	struct work_struct reclaim_work;
	struct sdepot_kept kept;

	/* The rest belongs to front/. */
	struct list_head node;	/* under the registry's lock */
	struct dentry *dir;
	bool is_ledgers;	/* known from its creation, before it has its owner */
	struct sdepot_owner *owner;	/* NULL unless the depot is part of a ledger */
	void (*more_stats)(struct seq_file *seq);
	s64 last_lookup;	/* an id or an error; under lookup_lock in debugfs.c */
	char name[SDEPOT_MAX_NAME + 1];
};

static inline void sdepot_count(struct sdepot *depot, enum sdepot_counter counter)
{
	atomic_long_inc(&depot->counters[counter]);
}

struct sdepot *sdepot_alloc(size_t max_bytes);
void sdepot_free(struct sdepot *depot);

#endif /* _SDEPOT_INTERNAL_DEPOT_H */
