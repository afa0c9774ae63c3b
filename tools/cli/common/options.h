/* SPDX-License-Identifier: GPL-2.0 */
/* The parsed command line. main.c fills it in. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include <glib.h>

struct options {
	char **args;
	char **command;	/* the user's command, which follows "--" */
	char *output, *format, *suppress, *module, *features;
	char *device, *fail, *journal;
	char **ko, **pids, **with;
	gboolean json, since_mark, keep, no_unload, fail_each, unreached;
	int repeat, count, hz, buffer_kib;
	double delay;
};

extern struct options options;

#endif /* COMMON_OPTIONS_H */
