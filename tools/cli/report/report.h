/* SPDX-License-Identifier: GPL-2.0 */
/* A dump, judged. */
#ifndef REPORT_H
#define REPORT_H

#include "dump.h"

/* Only a module that has gone can be one of the first three. */
enum verdict { CLEAN, LEAKS, INCONCLUSIVE, WAITING, LOADED };

enum outcome { RAN, LOAD_FAILED, COMMAND_FAILED };

struct suppression {
	char *text;
	GPatternSpec *pattern;
	bool used;
};

struct report {
	struct dump dump;
	enum verdict verdict;
	enum outcome outcome;
	GPtrArray *sites;	/* live, and neither cached nor suppressed */
	GPtrArray *rows;	/* of those */
	struct amount held, direct, cached, suppressed;
	GPtrArray *doubts;	/* sentences */
	GPtrArray *suppressions;
	GArray *rounds;		/* @held after each */
};

/* suppress.c */
GPtrArray *suppressions_parse(const char *text, size_t len, GError **error);
GPtrArray *suppressions_read(const char *path);
bool suppresses(GPtrArray *suppressions, const struct site *site);

/* report.c */
struct report report_make(const char *depot, GPtrArray *suppressions);
struct output *profile_beside_report(void);
int report_finish(struct report *report, struct output *profile);

/* text.c and json.c */
void print_rows_heading(const char *first);
void print_row(const struct row *row);
void report_print(const struct report *report);
void report_print_json(const struct report *report);

#endif /* REPORT_H */
