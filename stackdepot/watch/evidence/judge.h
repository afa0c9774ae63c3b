/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_EVIDENCE_JUDGE_H
#define _SDEPOT_WATCH_EVIDENCE_JUDGE_H

#include "findings.h"

struct findings *judge(struct watch *watch, bool still_loaded);

#endif /* _SDEPOT_WATCH_EVIDENCE_JUDGE_H */
