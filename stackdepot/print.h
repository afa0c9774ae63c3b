/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_PRINT_H
#define _SDEPOT_PRINT_H

#include <sdepot/depot.h>

struct seq_file;

int sdepot_seq_print(struct seq_file *seq, struct sdepot *depot, sdepot_id_t id);

#endif /* _SDEPOT_PRINT_H */
