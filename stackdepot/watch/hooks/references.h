/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_REFERENCES_H
#define _SDEPOT_WATCH_HOOKS_REFERENCES_H

#include "functions.h"

void handle_hooks_add(struct hook_set *set);
int count_hooks_attach(void);
void count_hooks_detach(void);
void ledger_hook_attach(void);
void ledger_hook_detach(void);

#endif /* _SDEPOT_WATCH_HOOKS_REFERENCES_H */
