/* SPDX-License-Identifier: GPL-2.0 */
/* Timers, hrtimers and work items that wait to call a function. */
#ifndef _SDEPOT_WATCH_EVIDENCE_ARMED_H
#define _SDEPOT_WATCH_EVIDENCE_ARMED_H

#include "../watch.h"

struct armed {
	const char *kind;
	void *object;
	unsigned long holder;
	void (*cancel)(void *object);	/* sleeps */
};

typedef void (*timer_fn)(void *data, struct sdepot_range memory);

void armed_visit_timers(timer_fn fn, void *data);
struct armed armed_around(unsigned long callback_at, struct sdepot_range within);

#endif /* _SDEPOT_WATCH_EVIDENCE_ARMED_H */
