/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Classify an allocation by the function names on its stack. Only EXCUSE_ALWAYS excuses one that
 * nothing points to.
 */
#ifndef _SDEPOT_WATCH_EVIDENCE_RULES_H
#define _SDEPOT_WATCH_EVIDENCE_RULES_H

#include "../keys.h"

/* Why the kernel may keep an allocation that the driver caused. A later one excuses more. */
enum excuse {
	EXCUSE_NONE,
	EXCUSE_IF_USED,		/* while something points to it, other than a list that it is on */
	EXCUSE_IF_INERT,	/* unless it points into the module that has gone */
	EXCUSE_IF_HELD,		/* while anything holds it: its contents mean nothing */
	EXCUSE_ALWAYS,		/* it is held by its physical address, which no scan follows */
};

struct ruling {
	struct sdepot_origin origin;	/* its class is SDEPOT_CACHED if there is any excuse */
	enum excuse excuse;
	bool is_direct;			/* only allocators lie between it and the driver */
};

extern const char * const allocator_names[NR_ALLOCATORS];

struct ruling rules_apply(char *text, bool whole_kernel);

#endif /* _SDEPOT_WATCH_EVIDENCE_RULES_H */
