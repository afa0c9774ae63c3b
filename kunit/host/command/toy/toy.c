// SPDX-License-Identifier: GPL-2.0
/* Shaped like a module, but never loaded. toy.py finds the lines by their comments. */
#include <linux/toy.h>

static const char name[] IN(".modinfo") = "name=toy";
char linux_banner[] = "so that it can be linked as a vmlinux too";
void *kept[8];

static inline INLINE void inner(u32 size)
{
	kept[0] = kzalloc_noprof(size); /* inner */
}

static inline INLINE void middle(u32 size)
{
	inner(size + 1); /* middle */
}

static APART void outer(u32 size)
{
	middle(size); /* outer */
}

static APART void *jumper(u32 size)
{
	if (size > 4096)
		return vmalloc_noprof(size); /* large */
	return __kmalloc_noprof(size); /* small */
}

static APART void *relay(u32 size)
{
	return jumper(size + 1);
}

static APART void *callback(u32 size)
{
	return __kmalloc_noprof(size * 3); /* callback */
}

static APART void user(u32 size)
{
	kept[1] = relay(size);
	kept[2] = request_irq(size); /* irq */
}

static APART IN(".init.text") void start(void)
{
	kept[3] = vmalloc_noprof(9); /* start */
}

void *entries[] = { outer, callback, user };
