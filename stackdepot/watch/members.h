/* SPDX-License-Identifier: GPL-2.0 */
/* How watches follow their modules. Calls that take a watch are made under watch_lock. */
#ifndef _SDEPOT_WATCH_MEMBERS_H
#define _SDEPOT_WATCH_MEMBERS_H

#include "watch.h"

void members_take_true_names(struct watch *watch);
void members_bind_loaded(struct watch *watch);
void members_unhook(struct watch *watch);
int members_init(void);
void members_exit(void);

#endif /* _SDEPOT_WATCH_MEMBERS_H */
