/* SPDX-License-Identifier: GPL-2.0 */
/* A report for people: any incidents, the verdict, the rows, their stacks, and what was covered. */
#ifndef FORMATS_REPORT_TEXT_H
#define FORMATS_REPORT_TEXT_H

#include "report/report.h"

void print_rows_heading(const char *first);
void print_row(const struct row *row);
void print_leaks(const struct report *report);
void print_coverage(const struct report *report);
void print_incidents(const struct incidents *incidents);
void report_print(const struct report *report);

#endif /* FORMATS_REPORT_TEXT_H */
