// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/text.h"

/* Return a copy in valid UTF-8, with a ? for each control character. */
char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(out, g_unichar_isprint(c) ? c : '?');
	}
	return g_string_free(out, false);
}

/* Return a printable copy that is never freed. Equal texts give the same pointer. */
const char *interned(const char *text)
{
	g_autofree char *safe = printable(text);

	return g_intern_string(safe);
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Accept decimal or 0x hex, with any spaces around it. */
bool parse_number(const char *text, uint64_t max, uint64_t *value)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	bool hex = !g_ascii_strncasecmp(copy, "0x", 2);

	return g_ascii_string_to_unsigned(copy + 2 * hex, hex ? 16 : 10, 0, max, value, NULL);
}

static char fold(char c)
{
	return c == '-' ? '_' : g_ascii_tolower(c);
}

/* Compare names as people type them: letter case is ignored, and - equals _. */
bool same_name(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); a++, b++)
		;
	return !*a && !*b;
}

/* Letter case is ignored. */
bool has_ending(const char *path, const char *ending)
{
	return strlen(path) >= strlen(ending) &&
	       !g_ascii_strcasecmp(path + strlen(path) - strlen(ending), ending);
}
