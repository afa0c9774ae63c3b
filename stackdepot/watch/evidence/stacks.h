/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel stacks. Below its stack pointer, a stack is full of pointers that hold nothing. */
#ifndef _SDEPOT_WATCH_EVIDENCE_STACKS_H
#define _SDEPOT_WATCH_EVIDENCE_STACKS_H

#include "../slab/slab.h"
#include "../watch.h"
#include "memory.h"

typedef void (*stack_fn)(void *data, const struct task_struct *task, struct sdepot_range part);

void stacks_flag(struct memory *memory, struct slab_memo *memo);
void stacks_visit_live_parts(stack_fn fn, void *data);

#endif /* _SDEPOT_WATCH_EVIDENCE_STACKS_H */
