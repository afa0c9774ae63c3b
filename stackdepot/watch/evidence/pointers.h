/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the pointers in some memory, and what each says of the object that it leads to. */
#ifndef _SDEPOT_WATCH_EVIDENCE_POINTERS_H
#define _SDEPOT_WATCH_EVIDENCE_POINTERS_H

#include "memory.h"
#include "objects.h"

typedef void (*pointer_fn)(void *data, unsigned long where, unsigned long value,
			   struct object *target);

unsigned long find_pointers(const struct objects *objects, struct sdepot_range range, pointer_fn fn,
			       void *data);
void find_pointers_in(const struct objects *objects, const struct memory *memory,
			 struct object *object, pointer_fn fn, void *data);
bool pointer_is_bookkeeping(unsigned long where, unsigned long value, const struct object *target);
bool pointer_on_stack_is_stale(const struct task_struct *owner, const struct object *target);
bool pointer_is_direct(unsigned long value, const struct object *target);
enum hold pointer_hold(struct memory *memory, unsigned long where, unsigned long value,
		       const struct object *target);

#endif /* _SDEPOT_WATCH_EVIDENCE_POINTERS_H */
