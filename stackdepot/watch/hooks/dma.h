/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_DMA_H
#define _SDEPOT_WATCH_HOOKS_DMA_H

#include "functions.h"

extern const struct function_hook *const dma_hooks[];

int dma_hooks_init(struct device *dev);

#endif /* _SDEPOT_WATCH_HOOKS_DMA_H */
