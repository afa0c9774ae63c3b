/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding incidents in the kernel's log. An incident is an oops, or a warning: a WARN(), or what
 * lockdep, KASAN or another of the kernel's checkers prints when it finds a bug.
 */
#ifndef SYSTEM_INCIDENTS_H
#define SYSTEM_INCIDENTS_H

#include <glib.h>

#include "system/kmsg.h"

struct incident {
	bool is_oops;
	char *headline;
	char *message;		/* what was passed to WARN(), or NULL */
	GPtrArray *frames;	/* the text of each reliable frame, innermost first */
};

/* It starts as all zeroes. */
struct incidents {
	unsigned int nr_warnings, nr_oopses;
	GPtrArray *first;	/* only the first few are kept; NULL if there is none */

	/* Private to incidents.c. */
	struct incident *pending;	/* has a headline, and waits for its call trace */
	struct incident *traced;	/* owns the latest call trace */
	unsigned int pending_form;
	uint64_t headline_us;
	bool in_trace, after_ruler, after_cut;
	char *message;
};

void incidents_feed(struct incidents *incidents, const struct kmsg_line *line);
void incidents_cut_short(struct incidents *incidents);
void incidents_add(struct incidents *incidents, bool is_oops, unsigned int nr, const char *headline);

#endif /* SYSTEM_INCIDENTS_H */
