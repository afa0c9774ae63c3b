/* SPDX-License-Identifier: GPL-2.0 */
/* Timelines for PerfView. */
#ifndef FORMATS_NETTRACE_H
#define FORMATS_NETTRACE_H

#include "formats/timeline.h"

extern const struct format nettrace;

#endif /* FORMATS_NETTRACE_H */
