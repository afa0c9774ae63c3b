/* SPDX-License-Identifier: GPL-2.0 */
/* Others' tables and singly linked lists that lead to a module's static data. */
#ifndef _SDEPOT_WATCH_EVIDENCE_POINTED_H
#define _SDEPOT_WATCH_EVIDENCE_POINTED_H

#include "../watch.h"

struct pointed {
	const char *kind;
	unsigned long object, holder;
};

void pointed_note_stale(struct member *member, bool from_init);
struct pointed pointed_into(const struct member *member);

#endif /* _SDEPOT_WATCH_EVIDENCE_POINTED_H */
