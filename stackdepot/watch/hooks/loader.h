/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_LOADER_H
#define _SDEPOT_WATCH_HOOKS_LOADER_H

#include "functions.h"

extern const struct function_hook *const loader_hooks[];

#endif /* _SDEPOT_WATCH_HOOKS_LOADER_H */
