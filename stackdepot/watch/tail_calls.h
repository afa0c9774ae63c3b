/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_TAIL_CALLS_H
#define _SDEPOT_WATCH_TAIL_CALLS_H

/* A kernel with frame pointers makes no tail calls. */
#ifdef CONFIG_UNWINDER_ORC
unsigned int tail_calls_restore(unsigned long *frames, unsigned int nr);
#else
static inline unsigned int tail_calls_restore(unsigned long *frames, unsigned int nr)
{
	return nr;
}
#endif

#endif /* _SDEPOT_WATCH_TAIL_CALLS_H */
