/* SPDX-License-Identifier: GPL-2.0 */
/* The user's list of leaks to overlook. */
#ifndef REPORT_SUPPRESS_H
#define REPORT_SUPPRESS_H

#include "report/dump.h"

struct suppression {
	char *text, *glob;
	GPatternSpec *pattern;
	bool used;
};

GPtrArray *suppressions_parse(const char *text, size_t len, GError **error);
GPtrArray *suppressions_read(const char *path);
bool suppresses(GPtrArray *suppressions, const struct site *site);

#endif /* REPORT_SUPPRESS_H */
