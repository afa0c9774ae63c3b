/* SPDX-License-Identifier: GPL-2.0 */
/* A pprof heap profile. */
#ifndef FORMATS_PPROF_H
#define FORMATS_PPROF_H

#include <glib.h>

#include "formats/output.h"

void pprof_write(struct output *out, const GPtrArray *sites, bool only_live);

#endif /* FORMATS_PPROF_H */
