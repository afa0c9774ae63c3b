/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file of the rounds that have begun and ended, which outlasts a crash. Its lines are:
 *
 *	sdepot journal 1 DRIVER BUILD-ID
 *	run DIGEST			of the parameters and the command
 *	begin SITE WHAT-FAILS
 *	end SITE RESULT [DETAIL]
 */
#ifndef SYSTEM_JOURNAL_H
#define SYSTEM_JOURNAL_H

#include <glib.h>
#include <stdbool.h>

struct journal_entry {
	char *site, *what;
	char *result, *detail;	/* NULL if the round never ended */
	bool same_run;		/* it had this run's digest */
};

GPtrArray *journal_open(const char *path, const char *subject, const char *digest);
void journal_begin(const char *site, const char *what);
void journal_end(const char *site, const char *result, const char *detail);

#endif /* SYSTEM_JOURNAL_H */
