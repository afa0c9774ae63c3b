/* SPDX-License-Identifier: GPL-2.0 */
/* Folded stacks, the input of flamegraph.pl. */
#ifndef FORMATS_FOLDED_H
#define FORMATS_FOLDED_H

#include <glib.h>

#include "formats/output.h"

void folded_write(struct output *out, const GPtrArray *sites);

#endif /* FORMATS_FOLDED_H */
