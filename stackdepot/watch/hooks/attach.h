/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks on the kernel, which all watches share. The caller serializes these calls. */
#ifndef _SDEPOT_WATCH_HOOKS_ATTACH_H
#define _SDEPOT_WATCH_HOOKS_ATTACH_H

int hooks_attach(void);
void hooks_detach(void);

#endif /* _SDEPOT_WATCH_HOOKS_ATTACH_H */
