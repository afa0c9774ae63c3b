// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "../live.h"
#include "../peek.h"
#include "objects.h"
#include "../slab/slab.h"

#define FILTER_BITS_PER_PAGE 32

/* The pages of @range, which is mapped page by page, as ranges of the direct map. */
static void visit_backing(struct object *object, struct sdepot_range range, extent_fn fn, void *data)
{
	while (range.size) {
		size_t size = min(range.size, PAGE_SIZE - offset_in_page(range.start));
		const void *alias = direct_alias(range.start);

		if (alias)
			fn(data, object, (struct sdepot_range){ (unsigned long)alias, size }, true);
		range.start += size;
		range.size -= size;
	}
}

/* A block that was split may have given some of its pages back. */
static void visit_block(const struct watch *watch, struct object *object, extent_fn fn, void *data)
{
	unsigned int order = key_order(object->key);
	unsigned long step = object->size == PAGE_SIZE << order ? BIT(order) : 1, i;

	for (i = 0; i < BIT(order); i += step) {
		unsigned long pfn = key_pfn(object->key) + i;
		struct page *page = pfn_to_online_page(pfn);

		if (!page || (step < BIT(order) && watch_has(watch, hole_key(pfn, order))))
			continue;
		fn(data, object, (struct sdepot_range){ (unsigned long)page, step * sizeof(*page) }, true);
		fn(data, object, (struct sdepot_range){ (unsigned long)page_address(page), step * PAGE_SIZE },
		   true);
	}
}

/* DMA memory and handles have no extents: a device may be their only holder. */
void object_visit_extents(const struct objects *objects, struct object *object, extent_fn fn,
			    void *data)
{
	struct sdepot_range range = { key_address(object->key), object->size };
	int cpu;

	switch (key_kind(object->key)) {
	case KEY_SLAB:
		range.size = max(range.size, slab_usable_size(range.start));
		fn(data, object, range, true);
		break;
	case KEY_VMALLOC:
		fn(data, object, range, false);
		visit_backing(object, range, fn, data);
		break;
	case KEY_PERCPU:
		range.size /= num_possible_cpus();
		fn(data, object, range, false);
		for_each_possible_cpu(cpu)
			visit_backing(object, (struct sdepot_range){ range.start + per_cpu_offset(cpu),
							      range.size }, fn, data);
		break;
	case KEY_PAGES:
		visit_block(objects->watch, object, fn, data);
		break;
	default:
		break;
	}
}

struct loading {
	struct objects *objects;
	u64 before;
	size_t room, pages;
};

static void count_entry(void *data, unsigned long key, size_t size)
{
	((struct loading *)data)->room++;
}

static bool is_slab(unsigned long key)
{
	struct page *page = pfn_to_online_page(key_pfn(key));

	return !page || PageSlab(compound_head(page));
}

static void load_entry(void *data, unsigned long key, size_t size)
{
	struct loading *loading = data;
	struct objects *objects = loading->objects;
	struct sdepot_ledger *ledger = objects->watch->ledger;
	struct sdepot_entry_info info;

	if (key_kind(key) > KEY_PAGES || sdepot_ledger_lookup(ledger, key, &info) || !info.recorded ||
	    info.recorded >= loading->before || objects->nr == loading->room || !info.site ||
	    (key_kind(key) == KEY_PAGES && is_slab(key)))
		return;
	objects->all[objects->nr++] = (struct object){
		key, info.size, info.recorded, info.site, tag_of(objects->watch, info.site),
	};
}

static int by_age(const void *left, const void *right)
{
	const struct object *a = left, *b = right;

	cond_resched();
	return a->recorded < b->recorded ? -1 : a->recorded > b->recorded;
}

static void count_extent(void *data, struct object *object, struct sdepot_range range, bool has_content)
{
	struct loading *loading = data;

	loading->room++;
	loading->pages += range.size >> PAGE_SHIFT;
}

static void add_extent(void *data, struct object *object, struct sdepot_range range, bool has_content)
{
	struct loading *loading = data;
	struct objects *objects = loading->objects;
	unsigned long page;

	/* With no room left, an object was freed and replaced since the extents were counted. */
	if (objects->nr_extents == loading->room || !range.size) {
		object->ignored = true;
		return;
	}
	objects->extents[objects->nr_extents++] = (struct extent){ range, object };
	for (page = range.start >> PAGE_SHIFT; page <= (range.start + range.size - 1) >> PAGE_SHIFT;
	     page++)
		__set_bit(page & objects->filter_mask, objects->filter);
}

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	cond_resched();
	return a->range.start < b->range.start ? -1 : a->range.start > b->range.start;
}

/*
 * The pages of a large kmalloc or a per-CPU chunk are recorded too, and overlap the objects in
 * them. Any other overlap comes of an object that was freed while we looked.
 */
static void drop_overlaps(struct objects *objects)
{
	struct extent *end = objects->extents + objects->nr_extents, *last = NULL, *at;

	for (at = objects->extents; at < end; at++) {
		if (at->object->ignored)
			continue;
		if (last && range_has(last->range, at->range.start) && !last->object->ignored) {
			if (key_kind(at->object->key) == KEY_PAGES) {
				at->object->ignored = true;
				continue;
			}
			last->object->ignored = true;
		}
		last = at;
	}
	objects->nr_extents = 0;
	for (at = objects->extents; at < end; at++)
		if (!at->object->ignored)
			objects->extents[objects->nr_extents++] = *at;
}

/*
 * Take the entries that were recorded @before that time. A later one is like any memory that
 * was never recorded: it can hold others, and is not judged. The arrays come from vmalloc().
 */
int objects_load(struct objects *objects, const struct watch *watch, u64 before)
{
	struct loading loading = { objects, before, 1 };
	struct object *object;

	*objects = (struct objects){ watch };
	sdepot_ledger_for_each(watch->ledger, count_entry, &loading);
	objects->all = vmalloc(array_size(loading.room, sizeof(*objects->all)));
	if (!objects->all)
		return -ENOMEM;
	sdepot_ledger_for_each(watch->ledger, load_entry, &loading);
	sort(objects->all, objects->nr, sizeof(*objects->all), by_age, NULL);

	loading.room = 1;
	for_each_object(object, objects)
		object_visit_extents(objects, object, count_extent, &loading);
	objects->filter_mask =
		roundup_pow_of_two(max(loading.room + loading.pages, 8192UL) * FILTER_BITS_PER_PAGE) - 1;
	objects->filter = vzalloc((objects->filter_mask + 1) / BITS_PER_BYTE);
	objects->extents = vmalloc(array_size(loading.room, sizeof(*objects->extents)));
	if (!objects->filter || !objects->extents)
		return -ENOMEM;
	objects->extents_room = loading.room;
	for_each_object(object, objects)
		object_visit_extents(objects, object, add_extent, &loading);
	sort(objects->extents, objects->nr_extents, sizeof(*objects->extents), by_start, NULL);
	drop_overlaps(objects);
	return 0;
}

/* Safe to call after objects_load() has failed. */
void objects_free(struct objects *objects)
{
	/* Freed pages can be handed out with their contents, and these are full of pointers. */
	if (objects->all)
		memzero_explicit(objects->all, objects->nr * sizeof(*objects->all));
	if (objects->extents)
		memzero_explicit(objects->extents, objects->extents_room * sizeof(*objects->extents));
	vfree(objects->all);
	vfree(objects->extents);
	vfree(objects->filter);
}

/* The memory of a freed object may have a new owner, whose pointers count. */
void objects_drop_freed(struct objects *objects)
{
	struct sdepot_entry_info info;
	struct object *object;

	for_each_object(object, objects)
		if (sdepot_ledger_lookup(objects->watch->ledger, object->key, &info) ||
		    info.recorded != object->recorded)
			object->ignored = true;
}

static int compare_value(const void *value, const void *at)
{
	const struct extent *extent = at;

	return (unsigned long)value < extent->range.start ? -1 :
	       !range_has(extent->range, (unsigned long)value);
}

/* The object that @value points into, or NULL. */
struct object *objects_find(const struct objects *objects, unsigned long value)
{
	const struct extent *extent = __inline_bsearch((void *)value, objects->extents,
						       objects->nr_extents, sizeof(*extent),
						       compare_value);

	return extent && !extent->object->ignored ? extent->object : NULL;
}
