// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/status.h"
#include "common/text.h"

static GPtrArray *said;
static const char *first_failure;

/* What fail() said, or NULL. */
const char *fatal_message(void)
{
	return first_failure;
}

/* The text of each complain() and fail(). */
const GPtrArray *messages_so_far(void)
{
	said = said ?: g_ptr_array_new();
	return said;
}

static bool is_terminal(FILE *file)
{
	return isatty(fileno(file)) && g_strcmp0(getenv("TERM"), "dumb");
}

static __printf(1, 0) void say(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	char *safe = printable(text);

	g_ptr_array_add((GPtrArray *)messages_so_far(), safe);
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
	first_failure = first_failure ?: said->pdata[said->len - 1];
	exit(EXIT_ERROR);
}

/* Show a line that the next call replaces. */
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
