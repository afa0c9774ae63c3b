/* SPDX-License-Identifier: GPL-2.0 */
/* What the names on a stack say of an allocation. They never excuse one that is lost. */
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
