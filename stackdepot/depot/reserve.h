/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEPOT_RESERVE_H
#define _SDEPOT_DEPOT_RESERVE_H

#include "depot.h"

/* A cheap test that comes before sdepot_reserve_low(). It lags a few inserts behind. */
static inline bool sdepot_reserve_seems_low(const struct sdepot *depot, u32 hash)
{
	return READ_ONCE(depot->table.store.seems_low) ||
	       READ_ONCE(sdepot_partition(&depot->table.ids, hash)->seems_low);
}

int sdepot_reserve_init(struct sdepot *depot);
void sdepot_reserve_stop(struct sdepot *depot);
bool sdepot_reserve_low(struct sdepot *depot, u32 hash);
bool sdepot_reserve_has_room(const struct sdepot *depot, u32 hash);
gfp_t sdepot_reserve_refill(struct sdepot *depot, gfp_t gfp);

#endif /* _SDEPOT_DEPOT_RESERVE_H */
