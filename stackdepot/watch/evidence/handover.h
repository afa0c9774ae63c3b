/* SPDX-License-Identifier: GPL-2.0 */
/* What a driver has asked for and then handed on is its new holder's to free. */
#ifndef _SDEPOT_WATCH_EVIDENCE_HANDOVER_H
#define _SDEPOT_WATCH_EVIDENCE_HANDOVER_H

#include "objects.h"

enum handover {
	NOT_HANDED_ON,
	HANDED_ON,
	MAYBE_HANDED_ON,	/* it is of a kind whose references cannot be counted */
};

enum handover handover_of(const struct object *object, bool scanned);

#endif /* _SDEPOT_WATCH_EVIDENCE_HANDOVER_H */
