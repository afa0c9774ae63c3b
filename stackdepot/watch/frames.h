/* SPDX-License-Identifier: GPL-2.0 */
/* From the stack in a hook to the one that is recorded. */
#ifndef _SDEPOT_WATCH_FRAMES_H
#define _SDEPOT_WATCH_FRAMES_H

#include "origin.h"

unsigned int stack_without_hooks(unsigned long **frames, unsigned int nr, const struct open_call *call);

#endif /* _SDEPOT_WATCH_FRAMES_H */
