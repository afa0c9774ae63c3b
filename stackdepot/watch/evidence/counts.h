/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_EVIDENCE_COUNTS_H
#define _SDEPOT_WATCH_EVIDENCE_COUNTS_H

#include "findings.h"
#include "scan.h"

size_t counts_room(struct watch *watch);
void counts_judge(struct watch *watch, struct scan *scan, struct findings *findings, size_t room);

#endif /* _SDEPOT_WATCH_EVIDENCE_COUNTS_H */
