/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_ALLOCATORS_H
#define _SDEPOT_WATCH_HOOKS_ALLOCATORS_H

#include "functions.h"

extern const struct function_hook *const allocator_hooks[];

#endif /* _SDEPOT_WATCH_HOOKS_ALLOCATORS_H */
