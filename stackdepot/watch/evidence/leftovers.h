/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel can still reach in a module that is going. */
#ifndef _SDEPOT_WATCH_EVIDENCE_LEFTOVERS_H
#define _SDEPOT_WATCH_EVIDENCE_LEFTOVERS_H

#include "../watch.h"

void leftovers_find(struct member *member);
bool leftovers_describe(struct watch *watch, unsigned long key, struct sdepot_finding *result);
void leftovers_free(struct watch *watch);

#endif /* _SDEPOT_WATCH_EVIDENCE_LEFTOVERS_H */
