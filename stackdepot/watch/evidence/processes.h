/* SPDX-License-Identifier: GPL-2.0 */
/* What a process keeps of a file that the driver has removed. */
#ifndef _SDEPOT_WATCH_EVIDENCE_PROCESSES_H
#define _SDEPOT_WATCH_EVIDENCE_PROCESSES_H

#include "../compat.h"

/*
 * @object is a dentry or an inode. With @may_be_linked, it may also be that of a file which is
 * still there. Called under spinlocks.
 */
typedef void (*removed_file_fn)(void *data, const struct task_struct *task, unsigned long object,
				bool may_be_linked);

void processes_visit_removed_files(removed_file_fn fn, void *data);

#endif /* _SDEPOT_WATCH_EVIDENCE_PROCESSES_H */
