/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_HANDED_H
#define _SDEPOT_WATCH_HOOKS_HANDED_H

#include "../watch.h"

void handed_note(struct watch *watch, unsigned long function, const unsigned long *args,
		 unsigned int nr);

#endif /* _SDEPOT_WATCH_HOOKS_HANDED_H */
