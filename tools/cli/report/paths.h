/* SPDX-License-Identifier: GPL-2.0 */
/* What failing a driver's calls has shown. An error path is what follows one call's failure. */
#ifndef REPORT_PATHS_H
#define REPORT_PATHS_H

#include "report/calls.h"
#include "report/report.h"

/* From PATH_IN_USE on, a path has harmed the machine, so a journal never runs it again. */
enum path_result {
	PATH_CLEAN,
	PATH_NOT_REACHED,
	PATH_LEAKS,
	PATH_INCONCLUSIVE,
	PATH_IN_USE,	/* the driver or the device would not go */
	PATH_PINNED,	/* likewise, and it leaked */
	PATH_WARNED,
	PATH_CRASHED,
	PATH_HUNG,
	NR_PATH_RESULTS
};

extern const char * const path_result_names[NR_PATH_RESULTS];

struct path {
	struct call call;
	char *site, *what;	/* as site_text() and call_text() give them */
	enum path_result result;
	const char *detail;	/* may be NULL */
	bool from_journal;
};

/* What one of the driver's calls took, as the first path that leaked it left it. */
struct path_leak {
	const struct frame *frame;
	struct report report;	/* of that path, but with only this leak's sites and rows */
	GPtrArray *paths;	/* all that leak it; none if it leaked with no call failing */
};

struct paths {
	struct report plain;	/* of the trial in which nothing failed */
	struct calls calls;
	unsigned int planned;
	GPtrArray *all;		/* of struct path: those that have a result */
	GPtrArray *leaks;	/* of struct path_leak */
	GHashTable *leaks_by_key, *unblamed;

	/* paths_conclude() sets these. */
	struct report whole;	/* @plain, with each leak once and the verdict on them all */
	unsigned int counts[NR_PATH_RESULTS];
};

struct paths *paths_new(const struct report *plain, struct calls calls);
bool paths_add_leaks(struct paths *paths, struct path *path, const struct report *report);
void paths_conclude(struct paths *paths, const struct incidents *incidents);
int paths_status(const struct paths *paths);

#endif /* REPORT_PATHS_H */
