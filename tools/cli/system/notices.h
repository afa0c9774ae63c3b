/* SPDX-License-Identifier: GPL-2.0 */
/* What the watcher says in the kernel's log while a driver is under test. */
#ifndef SYSTEM_NOTICES_H
#define SYSTEM_NOTICES_H

#include <glib.h>

void notices_start(void);
const GList *unwatched_modules(void);

#endif /* SYSTEM_NOTICES_H */
