/* SPDX-License-Identifier: GPL-2.0 */
/* Timelines for the Firefox Profiler. */
#ifndef FORMATS_GECKO_H
#define FORMATS_GECKO_H

#include "formats/timeline.h"

extern const struct format gecko;

#endif /* FORMATS_GECKO_H */
