/* SPDX-License-Identifier: GPL-2.0 */
/* A report for scripts. The manual page lists its fields. */
#ifndef FORMATS_REPORT_JSON_H
#define FORMATS_REPORT_JSON_H

#include "formats/frame_json.h"
#include "report/report.h"

void report_print_json(const struct report *report);
void report_print_json_with(const struct report *report, void (*more)(yajl_gen json, const void *data),
			    const void *data);

#endif /* FORMATS_REPORT_JSON_H */
