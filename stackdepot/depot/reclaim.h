/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEPOT_RECLAIM_H
#define _SDEPOT_DEPOT_RECLAIM_H

#include "depot.h"

unsigned long sdepot_reclaimable(const struct sdepot *depot);
int sdepot_reclaim(struct sdepot *depot, gfp_t gfp);

#endif /* _SDEPOT_DEPOT_RECLAIM_H */
