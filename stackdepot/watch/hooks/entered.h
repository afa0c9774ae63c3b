/* SPDX-License-Identifier: GPL-2.0 */
/* What is done at each call into a watched driver, whichever hook sees it. */
#ifndef _SDEPOT_WATCH_HOOKS_ENTERED_H
#define _SDEPOT_WATCH_HOOKS_ENTERED_H

#include "../returns.h"
#include "../watch.h"

#define ENTRY_ARGS 3

void entered_note(struct watch *watch, struct open_call *call, unsigned long function,
		  const unsigned long *args);

/* @call is its return hook, or NULL. @args are registers, whether or not @function has so many. */
static __always_inline void entered(struct watch *watch, struct open_call *call,
				    unsigned long function, const unsigned long *args)
{
	if (unlikely(!call)) {
		WRITE_ONCE(watch->unwinds_all, true);
		atomic_long_inc(&watch->missed);
	} else if (watch->command) {
		entered_note(watch, call, function, args);
	}
}

#endif /* _SDEPOT_WATCH_HOOKS_ENTERED_H */
