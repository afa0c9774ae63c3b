/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEPOT_RESERVE_H
#define _SDEPOT_DEPOT_RESERVE_H

#include "depot.h"

int sdepot_reserve_init(struct sdepot *depot);
void sdepot_reserve_stop(struct sdepot *depot);
bool sdepot_reserve_low(struct sdepot *depot, u32 hash);
bool sdepot_reserve_has_room(const struct sdepot *depot);
gfp_t sdepot_reserve_refill(struct sdepot *depot, gfp_t gfp);

#endif /* _SDEPOT_DEPOT_RESERVE_H */
