/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_HOOKS_BACKTRACES_H
#define _SDEPOT_WATCH_HOOKS_BACKTRACES_H

#include "functions.h"

extern const struct function_hook *const backtrace_hooks[];

#endif /* _SDEPOT_WATCH_HOOKS_BACKTRACES_H */
