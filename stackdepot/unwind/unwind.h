/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_UNWIND_H
#define _SDEPOT_UNWIND_H

#include <linux/kernel.h>

struct sdepot_unwind_stats {
	unsigned long frames;		/* stepped over, skipped ones included */
	unsigned long fallbacks;	/* steps that the kernel's unwinder took for us */
};

struct sdepot_unwound {
	unsigned long nr;	/* of frames */
	/*
	 * NULL, or a word for the caller's use, which only walks over the very same frames are
	 * given, skipped ones included. It starts as all ones, and lasts while preemption is off.
	 */
	u64 *memo;
};

struct sdepot_unwound __sdepot_unwind(unsigned long *frames, unsigned int max, unsigned int skip,
				      unsigned long ip, unsigned long sp, unsigned long bp);

/*
 * Put up to @max frames in @frames. With @skip 0, the first is the return address of the
 * function that this is inlined in. @skip is at most INT_MAX. Preemption is off.
 */
static __always_inline struct sdepot_unwound sdepot_unwind(unsigned long *frames, unsigned int max,
							   unsigned int skip)
{
	struct sdepot_unwound stack;
	unsigned long ip = 0, sp = 0, bp = 0;

#ifdef CONFIG_UNWINDER_ORC
	/* The end of the lea serves as a return address: the stack is the same on both sides. */
	asm volatile("mov %%rsp, %0; mov %%rbp, %1; lea (%%rip), %2"
		     : "=a" (sp), "=d" (bp), "=c" (ip), ASM_CALL_CONSTRAINT);
#else
	ip = _RET_IP_;
#endif
	stack = __sdepot_unwind(frames, max, skip, ip, sp, bp);
	/* The walk starts in this frame, so the call must not become a jump. */
	barrier();
	return stack;
}

bool sdepot_unwind_is_fast(void);
struct sdepot_unwind_stats sdepot_unwind_read_stats(void);
int sdepot_unwind_init(void);
void sdepot_unwind_exit(void);

#endif /* _SDEPOT_UNWIND_H */
