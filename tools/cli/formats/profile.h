/* SPDX-License-Identifier: GPL-2.0 */
/* Saving sites in the file and the format that -o and --format ask for. */
#ifndef FORMATS_PROFILE_H
#define FORMATS_PROFILE_H

#include <glib.h>

#include "formats/output.h"

struct output *profile_open(void);
struct output *profile_beside_report(void);
void profile_write(struct output *out, const GPtrArray *sites, bool only_live);

#endif /* FORMATS_PROFILE_H */
