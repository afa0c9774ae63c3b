/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_SLAB_BATCHES_H
#define _SDEPOT_WATCH_SLAB_BATCHES_H

typedef void (*batch_fn)(void *data, unsigned long page);

void batches_visit(batch_fn fn, void *data);

#endif /* _SDEPOT_WATCH_SLAB_BATCHES_H */
