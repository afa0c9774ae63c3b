/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a driver's allocating calls ran: those in its files, against the frames of dumps. */
#ifndef REPORT_COVERAGE_H
#define REPORT_COVERAGE_H

#include "report/dump.h"

struct allocating_call {
	const struct frame *frame;
	const char *callee;
	bool ran;
};

struct coverage {
	GPtrArray *calls;	/* of struct allocating_call, by module and address */
	unsigned int nr_ran;
	bool may_be_more;	/* some stacks were lost or reclaimed, or did not fit the files */
	GHashTable *modules;	/* private to coverage.c */
};

struct coverage *coverage_new(void);
bool coverage_add_module(struct coverage *coverage, const char *name);
void coverage_add_dump(struct coverage *coverage, const struct dump *dump);

#endif /* REPORT_COVERAGE_H */
