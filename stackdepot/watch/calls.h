/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a driver's calls can fail, and the one that is to. */
#ifndef _SDEPOT_WATCH_CALLS_H
#define _SDEPOT_WATCH_CALLS_H

#include "watch.h"

enum fail_mode {
	FAIL_OFF,
	FAIL_LEARN,	/* calls are listed, and none fails */
	FAIL_ONE,
};

struct fail_request {
	enum fail_mode mode;
	u32 site;
	u32 nth;	/* call from that site, counted from 1 */
};

int calls_arm(struct watch *watch, struct fail_request request);
void calls_disarm(struct watch *watch);
bool calls_are_wanted(const struct watch *watch);
bool calls_meet(struct watch *watch, unsigned long *frames, unsigned int nr);
unsigned int calls_failed(const struct watch *watch);

#endif /* _SDEPOT_WATCH_CALLS_H */
