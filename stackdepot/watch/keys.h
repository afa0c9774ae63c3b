/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keys of a watch's ledger, and the tag that begins each of its stacks.
 *
 * A key is an address with its kind in the three low bits. It is scrambled, so that neither
 * our scan nor kmemleak takes it for a pointer.
 */
#ifndef _SDEPOT_WATCH_KEYS_H
#define _SDEPOT_WATCH_KEYS_H

#include <linux/bits.h>
#include <sdepot/tracker.h>

enum key_kind {
	KEY_SLAB,
	KEY_VMALLOC,
	KEY_PERCPU,
	KEY_PAGES,
	KEY_DMA,
	KEY_HANDLE,
	KEY_HANDED,	/* a note: the stack of the driver's function that last got this object */
	KEY_CHAIN,	/* a note: the head of the chain that this notifier_block is on */
};

/* The high bits of a 64-bit address are all alike. A 32-bit one has only its alignment to spare. */
#define KEY_SHIFT	(IS_ENABLED(CONFIG_64BIT) ? 3 : 0)
#define KEY_KINDS	7UL
#define KEY_SCRAMBLE	(0x5a5aUL << (BITS_PER_LONG - 16))

static inline unsigned long make_key(enum key_kind kind, unsigned long addr)
{
	return (addr << KEY_SHIFT | kind) ^ KEY_SCRAMBLE;
}

#define key_of(kind, ptr) make_key(kind, (__force unsigned long)(ptr))

static inline enum key_kind key_kind(unsigned long key)
{
	return key & KEY_KINDS;
}

static inline unsigned long key_address(unsigned long key)
{
	return (long)((key ^ KEY_SCRAMBLE) & ~KEY_KINDS) >> KEY_SHIFT;
}

static inline unsigned long block_key(unsigned long pfn, unsigned int order)
{
	return make_key(KEY_PAGES, pfn << 9 | order << 3);
}

/* A note: the page @pfn was freed, while the rest of its block of @order is still live. */
static inline unsigned long hole_key(unsigned long pfn, unsigned int order)
{
	return make_key(KEY_PAGES, pfn << 9 | BIT(8) | order << 3);
}

#define key_pfn(key)	(key_address(key) >> 9)
#define key_order(key)	(key_address(key) >> 3 & 31)

/* The key of a block's first page. Any other key is its own. */
static inline unsigned long first_of(unsigned long key)
{
	return key_kind(key) == KEY_PAGES ? block_key(key_pfn(key), 0) : key;
}

static inline bool key_is_note(unsigned long key)
{
	return key_kind(key) >= KEY_HANDED || (key_kind(key) == KEY_PAGES && key_address(key) & BIT(8));
}

enum allocator { UNKNOWN, SLAB, PAGES, VMALLOC, PERCPU, DMA, HANDLE, NR_ALLOCATORS };

/* Who made an allocation. Under a watch of the whole kernel, that is always the driver. */
enum party {
	BY_DRIVER,	/* the watched module is on the stack */
	BY_COMMAND,	/* a task of the user's command */
	BY_OTHERS,
};

/* What is known by address when a stack is recorded, and cannot be read from its text. */
union stack_tag {
	u16 value;
	struct {
		u16 depth : 8;	/* of the driver's innermost frame, or 0 if it has none */
		u16 allocator : 3;
		u16 party : 2;
		u16 is_bystander : 1;	/* the driver served another device than the one under test */
	};
};

#endif /* _SDEPOT_WATCH_KEYS_H */
