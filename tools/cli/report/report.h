/* SPDX-License-Identifier: GPL-2.0 */
/* A dump with the kernel's verdict on it, less what the user's filters leave out. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/rows.h"
#include "report/suppress.h"
#include "system/incidents.h"

/* The words of the file "verdict". The first three are for a module that has been unloaded. */
enum verdict { CLEAN, LEAKS, INCONCLUSIVE, WAITING, LOADED, NR_VERDICTS };

extern const char * const verdict_names[NR_VERDICTS];

/* How a round of "sdepot leaks" went. */
enum outcome { RAN, LOAD_FAILED, COMMAND_FAILED, UNLOAD_FAILED };

struct report {
	struct dump dump;
	enum verdict verdict;
	GPtrArray *sites;	/* those that are live, and neither cached nor suppressed */
	GPtrArray *rows;	/* of @sites */
	struct amount held, direct, cached, suppressed;
	GPtrArray *doubts;	/* why the figures may be wrong, as sentences */
	GPtrArray *suppressions;

	/* Only "sdepot leaks" sets these. */
	enum outcome outcome;
	GArray *rounds;				/* @held after each round */
	const struct incidents *incidents;	/* NULL if there was none */
	bool stays_loaded;
};

struct report report_make(const char *depot, GPtrArray *suppressions);
void report_add_incidents(struct report *report, const struct incidents *incidents);
int report_status(const struct report *report);

#endif /* REPORT_REPORT_H */
