/* SPDX-License-Identifier: GPL-2.0 */
/* Per-CPU memory that is known to be free. These calls work in any context but an NMI. */
#ifndef _SDEPOT_WATCH_VACATED_H
#define _SDEPOT_WATCH_VACATED_H

#include "compat.h"

void vacated_add(struct sdepot_range range);
void vacated_remove(struct sdepot_range range);
void vacated_clear(void);
bool vacated_has(unsigned long addr);
struct sdepot_range vacated_read(unsigned int i);

#endif /* _SDEPOT_WATCH_VACATED_H */
