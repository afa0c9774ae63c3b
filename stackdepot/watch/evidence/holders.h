/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_EVIDENCE_HOLDERS_H
#define _SDEPOT_WATCH_EVIDENCE_HOLDERS_H

#include "findings.h"
#include "scan.h"

void holder_describe(struct scan *scan, const struct object *object, struct findings *findings,
		     struct finding *finding);

#endif /* _SDEPOT_WATCH_EVIDENCE_HOLDERS_H */
