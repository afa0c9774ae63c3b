/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_SELFCHECK_H
#define _SDEPOT_WATCH_SELFCHECK_H

int selfcheck_run(void);

#endif /* _SDEPOT_WATCH_SELFCHECK_H */
