/* SPDX-License-Identifier: GPL-2.0 */
/* What some sites have live, by its sort. References and registrations have no size to speak of. */
#ifndef REPORT_TALLY_H
#define REPORT_TALLY_H

#include "report/dump.h"

struct tally {
	struct amount of[NR_SORTS];
	struct amount indirect, by_others;	/* parts of the allocations */
	const struct site *first[NR_SORTS];
	bool mixed[NR_SORTS];			/* in their kind; for references, in their object too */
};

void tally_add(struct tally *tally, const struct site *site);
struct tally tally_sites(const GPtrArray *sites);

#endif /* REPORT_TALLY_H */
