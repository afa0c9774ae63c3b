// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "kept_names.h"

struct item {
	struct sdepot_name *name;
	u16 index;
};

/* An address table's kept names, by index. A published list is never changed, only replaced. */
struct sdepot_name_list {
	struct rcu_head rcu;
	u32 max;
	u32 nr;
	struct item items[];
};

static int cmp_name(const void *string, const struct rb_node *node)
{
	return strcmp(string, rb_entry(node, struct sdepot_name, node)->string);
}

static bool name_less(struct rb_node *a, const struct rb_node *b)
{
	return cmp_name(rb_entry(a, struct sdepot_name, node)->string, b) < 0;
}

static size_t name_size(const char *string)
{
	return sizeof(struct sdepot_name) + strlen(string) + 1;
}

/* Return NULL if the budget is spent. The caller must append a new name to a list. */
struct sdepot_name *sdepot_kept_intern(struct sdepot_kept *kept, const char *string, gfp_t gfp)
{
	struct rb_node *node = rb_find(string, &kept->names, cmp_name);
	struct sdepot_name *name;

	lockdep_assert_held(kept->lock);
	if (node)
		return rb_entry(node, struct sdepot_name, node);
	name = sdepot_budget_zalloc(kept->budget, name_size(string), gfp);
	if (name) {
		memcpy(name->string, string, strlen(string) + 1);
		rb_add(&name->node, &kept->names, name_less);
	}
	return name;
}

void sdepot_kept_module_goes(struct sdepot_kept *kept, const struct module *mod)
{
	struct sdepot_name *name, *next;

	lockdep_assert_held(kept->lock);
	rbtree_postorder_for_each_entry_safe(name, next, &kept->names, node)
		if (name->init_of == mod)
			WRITE_ONCE(name->init_of, NULL);
}

static struct sdepot_name_list *list_of(const struct sdepot_addrs *addrs)
{
	return rcu_dereference_raw(addrs->names);
}

static int cmp_item(const void *index, const void *item)
{
	return *(const u16 *)index - ((const struct item *)item)->index;
}

/* NULL if the name was lost. The caller is an RCU reader, or holds the rewrite lock. */
struct sdepot_name *sdepot_kept_find(const struct sdepot_addrs *addrs, u16 index)
{
	const struct sdepot_name_list *list = list_of(addrs);
	const struct item *item;

	item = list ? bsearch(&index, list->items, list->nr, sizeof(*item), cmp_item) : NULL;
	return item ? item->name : NULL;
}

u32 sdepot_kept_count(const struct sdepot_addrs *addrs)
{
	const struct sdepot_name_list *list = list_of(addrs);

	return list ? list->nr : 0;
}

size_t sdepot_kept_size(u32 count)
{
	return count ? sizeof(struct sdepot_name_list) + count * sizeof(struct item) : 0;
}

struct sdepot_name_list *sdepot_kept_alloc(struct sdepot_kept *kept, u32 max, gfp_t gfp)
{
	struct sdepot_name_list *list =
		sdepot_budget_zalloc(kept->budget, sdepot_kept_size(max), gfp);

	if (list)
		list->max = max;
	return list;
}

void sdepot_kept_append(struct sdepot_name_list *list, u16 index, struct sdepot_name *name)
{
	name->refs++;
	list->items[list->nr++] = (struct item){ name, index };
}

static void release(struct sdepot_kept *kept, const struct sdepot_name_list *list)
{
	u32 i;

	for (i = 0; i < list->nr; i++) {
		struct sdepot_name *name = list->items[i].name;

		if (--name->refs)
			continue;
		rb_erase(&name->node, &kept->names);
		sdepot_budget_free(kept->budget, name, name_size(name->string));
	}
	sdepot_budget_refund(kept->budget, sdepot_kept_size(list->max));
}

/* @list must include every name of the old list, so that none is freed while a reader has it. */
void sdepot_kept_replace(struct sdepot_kept *kept, struct sdepot_addrs *addrs,
			 struct sdepot_name_list *list)
{
	struct sdepot_name_list *old = list_of(addrs);

	lockdep_assert_held(kept->lock);
	rcu_assign_pointer(addrs->names, list);
	if (old) {
		release(kept, old);
		kvfree_rcu(old, rcu);
	}
}

/* Free the names of @addrs, which no reader can reach. */
void sdepot_kept_drop(struct sdepot_kept *kept, struct sdepot_addrs *addrs)
{
	struct sdepot_name_list *list = list_of(addrs);

	lockdep_assert_held(kept->lock);
	if (list)
		release(kept, list);
	kvfree(list);
}
