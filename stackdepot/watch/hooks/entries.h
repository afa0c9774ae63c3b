/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks on a watched module. These calls are made under watch_lock. */
#ifndef _SDEPOT_WATCH_HOOKS_ENTRIES_H
#define _SDEPOT_WATCH_HOOKS_ENTRIES_H

#include "../watch.h"

void entries_attach(struct watch *watch, const struct module *mod);
void entries_detach(struct watch *watch);

#endif /* _SDEPOT_WATCH_HOOKS_ENTRIES_H */
