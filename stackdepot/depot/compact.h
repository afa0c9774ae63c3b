/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEPOT_COMPACT_H
#define _SDEPOT_DEPOT_COMPACT_H

#include "depot.h"

int sdepot_compact(struct sdepot *depot, gfp_t gfp, size_t *released);

#endif /* _SDEPOT_DEPOT_COMPACT_H */
