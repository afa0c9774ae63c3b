/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_EMIT_H
#define _SDEPOT_TRACE_EMIT_H

#include "state.h"

void emit(const struct recording *rec, struct sdepot_event *event, const char *text);
void emit_loss(const struct recording *rec);

#endif /* _SDEPOT_TRACE_EMIT_H */
