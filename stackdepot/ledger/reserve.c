// SPDX-License-Identifier: GPL-2.0
/* Keeping free entries ready in a ledger's maps, for callers that cannot block. */
#include <linux/sched.h>

#include "../depot/workqueue.h"
#include "reserve.h"

/* Fold the sites of reclaimed stacks into the other totals, or they would grow without end. */
static void sweep_sites(struct sdepot_ledger *ledger)
{
	struct sdepot_stats stats;
	struct sdepot_value site;
	u32 n;

	sdepot_read_stats(ledger->depot, &stats);
	if (!mutex_trylock(&ledger->sites_lock))
		return;
	for (n = 0;
	     stats.reclaimed != ledger->swept_at && n < sdepot_map_nr_entries(&ledger->sites);
	     n++, cond_resched()) {
		if (!sdepot_map_read(sdepot_map_entry(&ledger->sites, n), &site) ||
		    !sdepot_fetch(ledger->depot, site.key, NULL, 0) ||
		    !sdepot_map_remove(&ledger->sites, site.key, &site))
			continue;
		atomic64_add(site.word, &ledger->other_allocs);
		atomic64_add(site.size, &ledger->other_bytes);
	}
	ledger->swept_at = stats.reclaimed;
	mutex_unlock(&ledger->sites_lock);
}

void sdepot_ledger_refill(struct sdepot_ledger *ledger, gfp_t gfp)
{
	gfp &= SDEPOT_GFP_PASSED_ON;
	sdepot_map_grow(&ledger->live, gfp);
	if (atomic_read(&ledger->sites.nr_free) < (int)ledger->sites.reserve)
		sweep_sites(ledger);
	sdepot_map_grow(&ledger->sites, gfp);
}

static void refill_work(struct work_struct *work)
{
	sdepot_ledger_refill(container_of(work, struct sdepot_ledger, refill_work), GFP_KERNEL);
}

static void refill_kick(struct irq_work *kick)
{
	queue_work(sdepot_refill_wq, &container_of(kick, struct sdepot_ledger, kick)->refill_work);
}

void sdepot_ledger_reserve_init(struct sdepot_ledger *ledger)
{
	ledger->kick = IRQ_WORK_INIT_HARD(refill_kick);
	INIT_WORK(&ledger->refill_work, refill_work);
}

/* Call this after the last change to the ledger has returned. */
void sdepot_ledger_reserve_stop(struct sdepot_ledger *ledger)
{
	irq_work_sync(&ledger->kick);
	cancel_work_sync(&ledger->refill_work);
}
