/* SPDX-License-Identifier: GPL-2.0 */
/* A report for scripts. The manual page lists its fields. */
#ifndef FORMATS_REPORT_JSON_H
#define FORMATS_REPORT_JSON_H

#include "report/report.h"

void report_print_json(const struct report *report);

#endif /* FORMATS_REPORT_JSON_H */
