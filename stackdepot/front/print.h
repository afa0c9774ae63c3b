/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_PRINT_H
#define _SDEPOT_PRINT_H

#include "names.h"

/* The two extra lines are for "(truncated)" and a heading. */
static_assert(SDEPOT_MAX_TEXT >= (SDEPOT_MAX_FRAMES + 2) * (SDEPOT_NAME_LEN + 3));

struct seq_file;

int sdepot_seq_print(struct seq_file *seq, struct sdepot *depot, sdepot_id_t id, unsigned int skip);

#endif /* _SDEPOT_PRINT_H */
