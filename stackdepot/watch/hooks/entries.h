/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks on a watched module. These calls are made under watch_lock. */
#ifndef _SDEPOT_WATCH_HOOKS_ENTRIES_H
#define _SDEPOT_WATCH_HOOKS_ENTRIES_H

#include "../watch.h"

void entries_attach(struct member *member, const struct module *mod);
void entries_detach(struct member *member);

#endif /* _SDEPOT_WATCH_HOOKS_ENTRIES_H */
