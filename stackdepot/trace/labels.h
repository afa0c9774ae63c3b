/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_LABELS_H
#define _SDEPOT_TRACE_LABELS_H

#include "tasks.h"

/* In a stack, a label is a frame: the id of its text, plus a base where no code can be. */
#define LABEL_BASE	0x1000UL
#define LABEL_LIMIT	(LABEL_BASE + BIT(20))

sdepot_id_t labelled_stack(const struct traced *traced, const unsigned long *frames,
			   unsigned int nr);
void label_text(const struct recording *rec, unsigned long frame, char text[SDEPOT_MAX_NOTE + 1]);

#endif /* _SDEPOT_TRACE_LABELS_H */
