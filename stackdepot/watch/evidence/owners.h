/* SPDX-License-Identifier: GPL-2.0 */
/* The pointers that are known to own a reference to their object. */
#ifndef _SDEPOT_WATCH_EVIDENCE_OWNERS_H
#define _SDEPOT_WATCH_EVIDENCE_OWNERS_H

#include "objects.h"

struct sk_buff;

bool peek_packet(struct sk_buff *skb, unsigned long addr);
bool object_is_socket(const struct object *object);
unsigned int pointer_owns_reference(unsigned long where, unsigned long value,
				    const struct object *target);

#endif /* _SDEPOT_WATCH_EVIDENCE_OWNERS_H */
