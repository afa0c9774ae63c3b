/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_ALLOCATIONS_H
#define _SDEPOT_TRACE_ALLOCATIONS_H

#include <sdepot/tracker.h>

void emit_change(const struct sdepot_change *change);

#endif /* _SDEPOT_TRACE_ALLOCATIONS_H */
