/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_DEBUGFS_H
#define _SDEPOT_DEBUGFS_H

struct sdepot;
struct seq_file;

void sdepot_debugfs_show_stats(struct seq_file *seq, struct sdepot *depot);
void sdepot_debugfs_add(struct sdepot *depot);
void sdepot_debugfs_remove(struct sdepot *depot);
void sdepot_debugfs_init(void);
void sdepot_debugfs_exit(void);

#endif /* _SDEPOT_DEBUGFS_H */
