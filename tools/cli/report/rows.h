/* SPDX-License-Identifier: GPL-2.0 */
/* Sites, summed by the driver's call: one register_netdev() is a hundred sites, but one row. */
#ifndef REPORT_ROWS_H
#define REPORT_ROWS_H

#include "report/dump.h"

/* The sites whose stacks go through the same call in the driver. JSON calls a row a site. */
struct row {
	const struct frame *frame;
	const char *class, *allocator;
	struct amount live;
	GPtrArray *sites;	/* largest first */
};

unsigned int row_hash(const void *row);
gboolean row_equal(const void *a, const void *b);
GPtrArray *rows_of(const struct dump *dump, const GPtrArray *sites);

#endif /* REPORT_ROWS_H */
