/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_RECORDING_H
#define _SDEPOT_TRACE_RECORDING_H

#include "state.h"

struct recording *recording_start(void);
void recording_stop(struct recording *rec);
void recording_free(struct recording *rec);

#endif /* _SDEPOT_TRACE_RECORDING_H */
