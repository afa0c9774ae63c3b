/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's headers. */
#include <asm-generic/int-ll64.h>

#define INLINE		__attribute__((__always_inline__))
#define APART		__attribute__((__noipa__))
#define IN(name)	__attribute__((__section__(name), __used__))

void *__kmalloc_noprof(u32 size);
void *vmalloc_noprof(u32 size);
void *request_threaded_irq(u32 irq);

static inline INLINE void *kzalloc_noprof(u32 size)
{
	return __kmalloc_noprof(size);
}

static inline INLINE void *request_irq(u32 irq)
{
	return request_threaded_irq(irq);
}
