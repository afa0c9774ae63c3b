/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEPOT_SAVE_H
#define _SDEPOT_DEPOT_SAVE_H

#include "depot.h"

#define SDEPOT_REFILL_FIRST (-1)

s64 sdepot_try_save(struct sdepot *depot, const unsigned long *frames, unsigned int nr, gfp_t gfp,
		    bool counted);

#endif /* _SDEPOT_DEPOT_SAVE_H */
