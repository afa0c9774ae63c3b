/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_UNWIND_H
#define _SDEPOT_UNWIND_H

#include <linux/types.h>

struct sdepot_unwind_stats {
	unsigned long frames;		/* stepped over, skipped ones included */
	unsigned long fallbacks;	/* steps that the kernel's unwinder took for us */
};

unsigned int sdepot_unwind(unsigned long *frames, unsigned int max, unsigned int skip,
			   unsigned long ret_ip);
bool sdepot_unwind_is_fast(void);
struct sdepot_unwind_stats sdepot_unwind_read_stats(void);
int sdepot_unwind_init(void);
void sdepot_unwind_exit(void);

#endif /* _SDEPOT_UNWIND_H */
