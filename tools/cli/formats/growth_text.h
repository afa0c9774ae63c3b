/* SPDX-License-Identifier: GPL-2.0 */
/* Net growth, for people. */
#ifndef FORMATS_GROWTH_TEXT_H
#define FORMATS_GROWTH_TEXT_H

#include "report/growth.h"

#define GROWTH_HEADING "  more bytes     more  oldest"

void print_duration(int width, uint64_t ms);
void print_net_growth(struct growth growth);
void print_growth_columns(const struct row *row);

#endif /* FORMATS_GROWTH_TEXT_H */
