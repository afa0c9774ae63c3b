/* SPDX-License-Identifier: GPL-2.0 */
/* The lists and notifier chains that lead into a driver's memory. */
#ifndef _SDEPOT_WATCH_EVIDENCE_LINKED_H
#define _SDEPOT_WATCH_EVIDENCE_LINKED_H

#include "../slab/slab.h"
#include "../watch.h"

unsigned long linked_outsider(const struct watch *watch, struct slab_memo *memo, unsigned long node);
bool linked_on_chain(struct slab_memo *memo, unsigned long head, unsigned long block);

#endif /* _SDEPOT_WATCH_EVIDENCE_LINKED_H */
