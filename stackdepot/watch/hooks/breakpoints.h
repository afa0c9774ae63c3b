/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_BREAKPOINTS_H
#define _SDEPOT_WATCH_HOOKS_BREAKPOINTS_H

#include "../watch.h"

void breakpoints_attach(struct member *member, const struct module *mod);
void breakpoints_detach(struct member *member);

#endif /* _SDEPOT_WATCH_HOOKS_BREAKPOINTS_H */
