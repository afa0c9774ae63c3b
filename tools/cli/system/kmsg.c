// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syslog.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/text.h"
#include "system/kmsg.h"

#define MAX_LINE	8192
#define MAX_BATCH	16384	/* so that a read ends even if a flood does not */

/* Return a descriptor that reads what is logged from now on, or -1. */
int kmsg_open(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (log >= 0)
		lseek(log, 0, SEEK_END);
	return log;
}

/*
 * Parse "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT\n" in place. Return false for what a user wrote to
 * /dev/kmsg, which the kernel never files under its own facility.
 */
bool kmsg_parse(char *raw, struct kmsg_line *line)
{
	char *text = strchr(raw, ';');
	unsigned int priority;

	if (!text || sscanf(raw, "%u,%*u,%" SCNu64, &priority, &line->time_us) != 2 ||
	    priority > LOG_PRIMASK)
		return false;
	text[strcspn(text, "\n")] = '\0';
	line->level = priority;
	line->text = text + 1;
	return true;
}

/* Pass the kernel's new lines to @take. Return false if some were overwritten before that. */
bool kmsg_read(int log, void (*take)(const struct kmsg_line *line))
{
	for (int i = 0; i < MAX_BATCH; i++) {
		struct kmsg_line line;
		char raw[MAX_LINE + 1];
		ssize_t len = read(log, raw, MAX_LINE);

		if (len <= 0)
			return !len || errno != EPIPE;
		raw[len] = '\0';
		if (kmsg_parse(raw, &line))
			take(&line);
	}
	return true;
}

/* Return a printable copy. A small offset from NULL stays, since it is no kernel address. */
char *kmsg_without_addresses(const char *text)
{
	static GRegex *address;
	g_autofree char *safe = printable(text);

	address = address ?: g_regex_new(sizeof(long) == 8 ?
					 "(0x)?(?<![[:xdigit:]])(?!0{8})[[:xdigit:]]{16,}" :
					 "\\b(0x)?(?!0000)([[:xdigit:]]{8}){1,2}\\b", 0, 0, NULL);
	return g_regex_replace_literal(address, safe, -1, 0, "(address)", 0, NULL);
}

static char *wanted_prefix;
static bool explained;

/* The module loader's notes about taints have the same prefix, and explain nothing. */
static void show_if_wanted(const struct kmsg_line *line)
{
	if (g_str_has_prefix(line->text, wanted_prefix) && !strstr(line->text, " taint")) {
		g_autofree char *text = kmsg_without_addresses(line->text);

		complain("the kernel says: %s", text);
		explained = true;
	}
}

/*
 * After a call has failed with @err, show what @module has logged since @log was
 * opened. Return the text for @err, which points to dmesg if there were none.
 */
char *kmsg_explain(int log, const char *module, int err)
{
	wanted_prefix = g_strconcat(module, ": ", NULL);
	explained = false;
	kmsg_read(log, show_if_wanted);
	g_free(wanted_prefix);
	return g_strconcat(strerror(err), explained ? "" : "; dmesg may say why", NULL);
}

static char *last_found;

static void keep_if_wanted(const struct kmsg_line *line)
{
	if (g_str_has_prefix(line->text, wanted_prefix)) {
		g_free(last_found);
		last_found = kmsg_without_addresses(line->text + strlen(wanted_prefix));
	}
}

/* Of the last line in the whole log that starts with @prefix, return the rest; or NULL. */
char *kmsg_find(const char *prefix)
{
	int log = kmsg_open();

	if (log < 0)
		return NULL;
	lseek(log, 0, SEEK_SET);
	wanted_prefix = g_strdup(prefix);
	kmsg_read(log, keep_if_wanted);
	g_free(wanted_prefix);
	close(log);
	return g_steal_pointer(&last_found);
}

static GRegex *wanted_pattern;
static bool matched;

static void note_match(const struct kmsg_line *line)
{
	matched |= g_regex_match(wanted_pattern, line->text, 0, NULL);
}

/* Whether the kernel has logged a line that matches @pattern since @log was last read. */
bool kmsg_has(int log, const char *pattern)
{
	wanted_pattern = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	matched = false;
	kmsg_read(log, note_match);
	g_regex_unref(wanted_pattern);
	return matched;
}

/* A descriptor of its own for each line, since the kernel limits the rate of each descriptor. */
void kmsg_announce(const char *text)
{
	g_autofree char *line = g_strdup_printf("<%d>sdepot: %s\n", LOG_USER | LOG_NOTICE, text);
	int log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
	static bool complained;

	if (write(log, line, strlen(line)) < 0 && !complained) {
		complain("cannot write to /dev/kmsg, so the kernel's log will not name the rounds");
		complained = true;
	}
	close(log);
}
