// SPDX-License-Identifier: GPL-2.0
/* Text to and from the user. Colour and progress are only for a terminal. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

/* Valid UTF-8, with a ? for each character that could steer a terminal or end a line. */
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

static bool is_terminal(FILE *file)
{
	return isatty(fileno(file)) && g_strcmp0(getenv("TERM"), "dumb");
}

static __printf(1, 0) void say(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	g_autofree char *safe = printable(text);

	progress("%s", "");
	fflush(stdout);
	fprintf(stderr, "sdepot: %s\n", safe);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(EXIT_ERROR);
}

/* One line, which the next call replaces. */
void progress(const char *format, ...)
{
	va_list args;

	if (!is_terminal(stderr))
		return;
	fputs("\r\033[K", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
}

void print_in(enum colour colour, const char *format, ...)
{
	bool wanted = is_terminal(stdout) && !getenv("NO_COLOR");
	va_list args;

	if (wanted)
		printf("\033[%dm", colour);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	if (wanted)
		printf("\033[m");
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Decimal or 0x hex, with any space around it. */
bool parse_number(const char *text, uint64_t max, uint64_t *value)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	bool hex = !g_ascii_strncasecmp(copy, "0x", 2);

	return g_ascii_string_to_unsigned(copy + 2 * hex, hex ? 16 : 10, 0, max, value, NULL);
}
