/* SPDX-License-Identifier: GPL-2.0 */
/* The live allocations of a watch, as a scan sees them: each with the addresses that it has. */
#ifndef _SDEPOT_WATCH_EVIDENCE_OBJECTS_H
#define _SDEPOT_WATCH_EVIDENCE_OBJECTS_H

#include "../watch.h"

/* How a pointer holds its object. A later kind says more about who the holder is. */
enum hold {
	HOLD_NONE,
	HOLD_STACK,	/* it is on a task's stack */
	HOLD_LINK,	/* it is a link of a doubly linked list that the object is on */
	HOLD_INTERIOR,	/* it points into the object */
	HOLD_DIRECT,	/* it points to the object's start */
	HOLD_VARIABLE,	/* it is direct, and begins a small static variable */
};

struct object {
	unsigned long key;
	size_t size;
	u64 recorded;
	sdepot_id_t site;
	union stack_tag tag;
	bool ignored;	/* it has been freed since, or it only backs other objects */

	/* What the scan finds. */
	bool reached;
	bool is_free;		/* though no hook saw that */
	bool has_interior_pointer;
	u8 hold;		/* the highest enum hold of its pointers */
	unsigned long holder;	/* where that pointer is, or for a stack its task's pid */
	u32 references;		/* pointers that are known to own a reference */
	u32 sharers;		/* of a packet's data, by its own count */
	struct object *next;	/* on a work list */

	/* What the judge makes of that. */
	u8 evidence;
	bool is_leak;
	bool may_be_linked;	/* it was reached from a file that may not have been removed */
	struct object *under;	/* the lost object that this one is reported under */
};

/* Addresses that lead to an object. A page has two such ranges: its memory and its struct page. */
struct extent {
	struct sdepot_range range;
	struct object *object;
};

struct objects {
	const struct watch *watch;
	struct object *all;	/* the oldest first */
	size_t nr;
	struct extent *extents;	/* sorted, and disjoint */
	size_t nr_extents, extents_room;
	/* A Bloom filter of the extents, by page: it turns nearly every other word away. */
	unsigned long *filter;
	unsigned long filter_mask;
};

#define for_each_object(object, objects) \
	for ((object) = (objects)->all; (object) < (objects)->all + (objects)->nr; (object)++, cond_resched())

static inline bool objects_may_have(const struct objects *objects, unsigned long value)
{
	return value >= PAGE_SIZE &&
	       arch_test_bit(value >> PAGE_SHIFT & objects->filter_mask, objects->filter);
}

static inline unsigned long object_address(const struct object *object)
{
	if (key_kind(object->key) == KEY_PAGES)
		return (unsigned long)pfn_to_page(key_pfn(object->key));
	return key_address(object->key);
}

/*
 * @has_content is false for a vmalloc or per-CPU address range, which must not be read. The memory
 * behind it is passed in further calls, as ranges of the direct map.
 */
typedef void (*extent_fn)(void *data, struct object *object, struct sdepot_range range, bool has_content);

int objects_load(struct objects *objects, const struct watch *watch, u64 before);
void objects_free(struct objects *objects);
void objects_drop_freed(struct objects *objects);
struct object *objects_find(const struct objects *objects, unsigned long value);
void object_visit_extents(const struct objects *objects, struct object *object, extent_fn fn,
			    void *data);

#endif /* _SDEPOT_WATCH_EVIDENCE_OBJECTS_H */
