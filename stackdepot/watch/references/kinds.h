/* SPDX-License-Identifier: GPL-2.0 */
/* What a driver can take on others' objects, and the calls by which it takes and returns each. */
#ifndef _SDEPOT_WATCH_REFERENCES_KINDS_H
#define _SDEPOT_WATCH_REFERENCES_KINDS_H

#include "../watch.h"

#define NO_COUNT	LONG_MIN
#define OBJECT_NAME_LEN	32

struct reference_kind {
	const char *name;
	/* An object has just one handle, which is followed by every watch and needs no count. */
	bool is_handle;
	size_t size;		/* of the memory that a handle keeps */
	bool outlives;		/* freeing the object does not put the reference */
	bool has_inline_put;	/* a put may show only as a drop in the count */
	bool is_lent;		/* a driver may put one that its bus took, and get it back later */
	bool peers_hold_none;	/* objects of its own slab cache point to it with no reference */
	/* These may be NULL. They read an object that may have been freed. */
	long (*count)(unsigned long object);
	void (*name_of)(unsigned long object, char name[OBJECT_NAME_LEN]);
};

extern const struct reference_kind module_kind, module_use_kind, netdev_kind, ida_kind, notifier_kind;

struct reference_call {
	const char *symbol;
	bool fits;		/* the kernel's prototype matches the row's AS() */
	const struct reference_kind *kind;
	bool is_put;
	/* Return the object, or 0 if the call takes or returns nothing. A put has no @result. */
	unsigned long (*object)(const unsigned long *args, unsigned long result);
	/* If not NULL: whether a get is worth a return hook. */
	bool (*matters)(const unsigned long *args);
	size_t first_block;	/* for a notifier: offset of ->head in the chain's head */
};

extern const struct reference_call reference_calls[];	/* the last has no symbol */

bool is_notifier_of(const struct watch *watch, unsigned long block);

/* Whether @addr is in allocated memory, stacks included, and so may be freed at any time. */
static inline bool is_in_heap(unsigned long addr)
{
	return is_vmalloc_addr((void *)addr) ||
	       (virt_addr_valid((void *)addr) && !PageReserved(virt_to_page((void *)addr)));
}

#endif /* _SDEPOT_WATCH_REFERENCES_KINDS_H */
