/* SPDX-License-Identifier: GPL-2.0 */
/* How many of a driver's allocating calls ran, for people. */
#ifndef FORMATS_COVERAGE_TEXT_H
#define FORMATS_COVERAGE_TEXT_H

#include "report/report.h"

void print_if_nothing_reached(const struct report *report);
void print_reached(const struct report *report);

#endif /* FORMATS_COVERAGE_TEXT_H */
