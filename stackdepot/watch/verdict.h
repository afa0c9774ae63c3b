/* SPDX-License-Identifier: GPL-2.0 */
/* A watch's state, and its verdict. These calls are made under watch_lock, or before it is shared. */
#ifndef _SDEPOT_WATCH_VERDICT_H
#define _SDEPOT_WATCH_VERDICT_H

#include "watch.h"

void verdict_init(struct watch *watch);
void verdict_add_file(struct watch *watch);
void verdict_set_state(struct watch *watch, enum watch_state state);
int verdict_wait(const struct watch *watch);

#endif /* _SDEPOT_WATCH_VERDICT_H */
