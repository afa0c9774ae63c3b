/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_IDS_H
#define _SDEPOT_WATCH_HOOKS_IDS_H

void id_hooks_attach(void);
void id_hooks_detach(void);

#endif /* _SDEPOT_WATCH_HOOKS_IDS_H */
