/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers for strings. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

char *printable(const char *text);
const char *interned(const char *text);
const char *plural(uint64_t count);
bool parse_number(const char *text, uint64_t max, uint64_t *value);
bool same_name(const char *a, const char *b);
bool has_ending(const char *path, const char *ending);

#endif /* COMMON_TEXT_H */
