/* SPDX-License-Identifier: GPL-2.0 */
/* The pointers that are known to own a reference to their object. */
#ifndef _SDEPOT_WATCH_EVIDENCE_REFERENCES_H
#define _SDEPOT_WATCH_EVIDENCE_REFERENCES_H

#include "objects.h"

bool is_packet(unsigned long addr, unsigned int *users);
bool is_socket(unsigned long addr);
bool pointer_owns_reference(unsigned long where, unsigned long value, const struct object *target);

#endif /* _SDEPOT_WATCH_EVIDENCE_REFERENCES_H */
