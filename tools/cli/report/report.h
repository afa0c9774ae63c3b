/* SPDX-License-Identifier: GPL-2.0 */
/* A dump with the kernel's verdict on it, less what the user's filters leave out. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/coverage.h"
#include "report/rows.h"
#include "report/suppress.h"
#include "report/tally.h"
#include "system/incidents.h"

/* The words of the file "verdict". The first three come after an unload or a scan. */
enum verdict { CLEAN, LEAKS, INCONCLUSIVE, WAITING, LOADED, NR_VERDICTS };

extern const char * const verdict_names[NR_VERDICTS];

/* How a round of "sdepot leaks" went. */
enum outcome { RAN, LOAD_FAILED, COMMAND_FAILED, UNLOAD_FAILED };

/* The state after a round of "sdepot leaks". Amounts include what earlier rounds left. */
struct round {
	struct amount held, cached;
	GHashTable *cached_rows;
};

struct report {
	struct dump dump;
	enum verdict verdict;
	bool judged;		/* the watcher has looked for evidence */
	bool only_lost;		/* it did so with the module still loaded */
	GPtrArray *sites;	/* those that are live, and neither cached nor suppressed */
	GPtrArray *rows;	/* of @sites */
	struct amount held, suppressed;
	struct tally suppressed_sorts;
	struct amount direct, by_others;	/* parts of @held */
	struct amount cached, unrelated;	/* excused; lost by others, with no tie to the run */
	GPtrArray *cached_rows, *unrelated_rows;
	bool by_growth;		/* @rows are ranked by their net growth since the mark */
	struct growth growth;
	GPtrArray *doubts;	/* why the figures may be wrong, as sentences */
	GPtrArray *suppressions;
	const struct coverage *coverage;	/* NULL unless report_cover() found the files */

	/* Only "sdepot leaks" sets these. */
	enum outcome outcome;
	GArray *rounds;				/* of struct round */
	const struct incidents *incidents;	/* NULL if there was none */
	bool stays_loaded;
};

struct report report_make(const char *depot, GPtrArray *suppressions);
void report_cover(struct report *report, const char * const *modules);
struct round report_as_round(const struct report *report);
struct amount cached_after(const struct round *round, const struct row *row);
void report_overrule(struct report *report, const char *doubt);
void report_add_incidents(struct report *report, const struct incidents *incidents);
int report_status(const struct report *report);

#endif /* REPORT_REPORT_H */
