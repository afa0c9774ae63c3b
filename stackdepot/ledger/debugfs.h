/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_LEDGER_DEBUGFS_H
#define _SDEPOT_LEDGER_DEBUGFS_H

#include "ledger.h"

void sdepot_ledger_add_files(struct sdepot_ledger *ledger);
int sdepot_ledger_show_stats(struct sdepot_owner *owner, struct seq_file *seq);

#endif /* _SDEPOT_LEDGER_DEBUGFS_H */
