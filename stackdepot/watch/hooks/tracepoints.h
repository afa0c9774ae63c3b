/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_TRACEPOINTS_H
#define _SDEPOT_WATCH_HOOKS_TRACEPOINTS_H

int tracepoints_attach(void);
void tracepoints_detach(void);

#endif /* _SDEPOT_WATCH_HOOKS_TRACEPOINTS_H */
