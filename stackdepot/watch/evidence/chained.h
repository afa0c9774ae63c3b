/* SPDX-License-Identifier: GPL-2.0 */
/* Singly linked lists of static structures, such as that of the file systems. */
#ifndef _SDEPOT_WATCH_EVIDENCE_CHAINED_H
#define _SDEPOT_WATCH_EVIDENCE_CHAINED_H

#include "../watch.h"

unsigned long chained_into(const struct member *member);

#endif /* _SDEPOT_WATCH_EVIDENCE_CHAINED_H */
