/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a watch's allocations anything in kernel memory still points to. */
#ifndef _SDEPOT_WATCH_EVIDENCE_SCAN_H
#define _SDEPOT_WATCH_EVIDENCE_SCAN_H

#include "memory.h"
#include "objects.h"
#include "../slab/slab.h"

#define SCAN_BATCH (SZ_8M / PAGE_SIZE)	/* the most pages that one stop of the machine reads */

struct scan {
	struct objects objects;
	struct memory memory;
	u64 began;	/* what was recorded later is not among the objects */

	/* Set by the caller. */
	bool inspects;	/* find the best holder of the driver's objects, and count references */
	bool (*may_be_lost)(struct scan *scan, struct object *object);
	void *data;

	/* For scan.c. */
	struct slab_memo memo;
	struct object *work;		/* reached, and yet to be read */
	const struct object *reading;
	const struct task_struct *task;	/* whose stack is being read */
	const struct task_struct *scanner;
	bool progress, recount, has_checksums;
	unsigned long busy[SCAN_BATCH];	/* pfns */
	size_t nr_busy;
	u64 bytes;			/* of kernel memory that the last pass read */
};

void scan_init(void);
struct scan *scan_start(const struct watch *watch);
int scan_run(struct scan *scan);
void scan_free(struct scan *scan);

#endif /* _SDEPOT_WATCH_EVIDENCE_SCAN_H */
