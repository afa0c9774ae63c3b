/* SPDX-License-Identifier: GPL-2.0 */
/* The driver's calls that can fail, as read from a watch's file "calls". */
#ifndef REPORT_CALLS_H
#define REPORT_CALLS_H

#include <stdbool.h>

#include "common/frames.h"

struct call {
	uint32_t site;
	uint32_t nth;			/* in a list, how many there were from this site */
	const struct frame *callee;	/* NULL, like @caller, if it is not known */
	const struct frame *caller;
};

struct calls {
	GArray *all;		/* of struct call, in the order first met */
	uint64_t unlisted;	/* calls from sites for which the watcher had no room */
};

struct calls calls_read(const char *depot);
const struct call *calls_find(const struct calls *calls, uint32_t site);
bool site_parse(const char *text, struct call *call);
char *site_text(const struct call *call);
char *callee_name(const struct call *call);
char *call_text(const struct call *call);
char *place_of(const struct frame *frame);

#endif /* REPORT_CALLS_H */
