/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_FAILURES_H
#define _SDEPOT_WATCH_HOOKS_FAILURES_H

int failure_hooks_attach(void);
void failure_hooks_detach(void);

#endif /* _SDEPOT_WATCH_HOOKS_FAILURES_H */
