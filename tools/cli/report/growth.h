/* SPDX-License-Identifier: GPL-2.0 */
/* Net growth: what a row has live, less what it had. A ring that only turns over has none. */
#ifndef REPORT_GROWTH_H
#define REPORT_GROWTH_H

#include "report/rows.h"

struct growth grow_since_mark(GPtrArray *rows, const struct dump *dump, const GPtrArray *sites);
struct growth grow_since_rows(GPtrArray *rows, const GPtrArray *before);
bool has_grown(const struct row *row);
void rank_by_growth(GPtrArray *rows);

#endif /* REPORT_GROWTH_H */
