/* SPDX-License-Identifier: GPL-2.0 */
/* How far the count of each followed object has risen, beyond what its new holders explain. */
#ifndef _SDEPOT_WATCH_EVIDENCE_RISES_H
#define _SDEPOT_WATCH_EVIDENCE_RISES_H

#include "../references/counted.h"
#include "scan.h"

struct rise {
	long total;	/* since its baseline */
	long latest;	/* since the latest load began, for a network device */
};

struct rises *rises_measure(struct watch *watch, struct scan *scan);
struct rise rise_of(const struct rises *rises, const struct counted *counted);
void rises_free(struct rises *rises);

#endif /* _SDEPOT_WATCH_EVIDENCE_RISES_H */
