/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_REPORT_H
#define _SDEPOT_REPORT_H

#include <linux/xarray.h>

#include "ledger.h"

/* One stack's share of a ledger. */
struct sdepot_row {
	sdepot_id_t id;		/* 0 for all the stacks that are not known */
	struct sdepot_origin origin;
	bool classified;
	struct sdepot_amount live, since_mark, at_mark, total;
	u64 oldest;		/* when the oldest entry in @live was added */
	bool is_related;	/* a finding names this stack */
	/* The row in the report's xarray has no finding, and leads to those of its stack that do. */
	struct sdepot_row *next;
	struct sdepot_finding *finding;
};

enum sdepot_rows {
	SDEPOT_ROWS_NONE,
	SDEPOT_ROWS_LIVE,
	SDEPOT_ROWS_SINCE_MARK,	/* as if nothing older were live */
	SDEPOT_ROWS_ALL,
};

/* It owns its memory, and so may outlast its ledger. */
struct sdepot_report {
	struct sdepot_ledger_stats stats;
	struct xarray by_id;
	struct sdepot_row **rows;	/* largest first */
	size_t nr_rows;
	u64 time;
	u64 marked;			/* when the rows' @at_mark were counted, or 0 */
};

int sdepot_report_make(struct sdepot_report *report, struct sdepot_ledger *ledger,
		       enum sdepot_rows which);
void sdepot_report_free(struct sdepot_report *report);
void sdepot_report_keep_mark(struct sdepot_ledger *ledger);
void sdepot_report_drop_mark(struct sdepot_ledger *ledger);

#endif /* _SDEPOT_REPORT_H */
