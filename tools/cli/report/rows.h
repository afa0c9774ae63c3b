/* SPDX-License-Identifier: GPL-2.0 */
/* Sites, summed by the driver's call: one register_netdev() is a hundred sites, but one row. */
#ifndef REPORT_ROWS_H
#define REPORT_ROWS_H

#include "report/dump.h"

/* The sites whose stacks go through the same call in the driver. JSON calls a row a site. */
struct row {
	const struct frame *frame;
	const char *class, *allocator;
	struct row *parent;	/* the lost objects that alone keep these alive, or NULL */
	const char *kind;	/* of its references or registrations, or NULL */
	struct holder object;	/* what was left registered */
	struct amount live;
	struct growth growth;	/* see growth.h */
	uint64_t age_ms;	/* of the oldest that is live */
	uint64_t group_bytes;	/* with those of the rows whose parent this is */
	unsigned int number;	/* in the order of creation, to break ties */
	GPtrArray *sites;	/* largest first */
};

unsigned int row_hash(const void *row);
gboolean row_equal(const void *a, const void *b);
struct row row_key(const struct dump *dump, const struct site *site);
GPtrArray *rows_of(const struct dump *dump, const GPtrArray *sites);
GPtrArray *flat_rows_of(const struct dump *dump, const GPtrArray *sites);

#endif /* REPORT_ROWS_H */
