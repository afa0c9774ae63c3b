/* SPDX-License-Identifier: GPL-2.0 */
/* From a get or a put to each watch that follows references. Any context but an NMI will do. */
#ifndef _SDEPOT_WATCH_REFERENCES_TAKERS_H
#define _SDEPOT_WATCH_REFERENCES_TAKERS_H

#include "../returns.h"
#include "kinds.h"

bool references_are_followed(void);
bool reference_may_be_counted(unsigned long object);
void reference_taken(const struct reference_kind *kind, unsigned long object, const struct open_call *call);
void reference_put(const struct reference_kind *kind, unsigned long object, unsigned long returns_to);

#endif /* _SDEPOT_WATCH_REFERENCES_TAKERS_H */
