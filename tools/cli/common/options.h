/* SPDX-License-Identifier: GPL-2.0 */
/* What every command shares: options, exit codes, and ways to talk to the user. */
#ifndef CLI_H
#define CLI_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
#define __noreturn	__attribute__((__noreturn__))

enum exit_code { EXIT_CLEAN, EXIT_LEAKS, EXIT_ERROR, EXIT_INCONCLUSIVE, EXIT_COMMAND_FAILED };

struct options {
	char **args;
	char **command;	/* after "--" */
	char *output, *format, *suppress, *ko, *module, *features;
	char **pids;
	gboolean json, since_mark, keep;
	int repeat, count, hz, buffer_kib;
	double delay;
};

extern struct options options;

int cmd_leaks(void);
int cmd_watch(void);
int cmd_unwatch(void);
int cmd_mark(void);
int cmd_report(void);
int cmd_export(void);
int cmd_top(void);
int cmd_stats(void);
int cmd_show(void);
int cmd_record(void);

/* user.c. A failure exits, and whatever must be undone is undone by atexit(). */
enum colour { BOLD = 1, RED = 31, GREEN, YELLOW };
void __noreturn __printf(1, 2) fail(const char *format, ...);
void __printf(1, 2) complain(const char *format, ...);
void __printf(1, 2) progress(const char *format, ...);
void __printf(2, 3) print_in(enum colour colour, const char *format, ...);
char *printable(const char *text);
const char *plural(uint64_t count);
bool parse_number(const char *text, uint64_t max, uint64_t *value);

/* child.c */
extern volatile sig_atomic_t caught_signal;
void catch_signals(void);
void stop_if_signalled(void);
pid_t child_start(char **command, bool stdout_is_taken);
bool child_succeeded(pid_t child, const char *name);

#endif /* CLI_H */
