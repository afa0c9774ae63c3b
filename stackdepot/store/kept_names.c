// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "kept_names.h"

struct kept {
	struct sdepot_text *text;
	u16 index;
};

/* A block's kept names by rising index. Constant once in a block, and replaced whole. */
struct sdepot_names {
	struct rcu_head rcu;
	u32 max;
	u32 nr;
	struct kept kept[];
};

static int cmp_text(const void *name, const struct rb_node *node)
{
	return strcmp(name, rb_entry(node, struct sdepot_text, node)->name);
}

static bool text_less(struct rb_node *a, const struct rb_node *b)
{
	return cmp_text(rb_entry(a, struct sdepot_text, node)->name, b) < 0;
}

static size_t text_size(const char *name)
{
	return sizeof(struct sdepot_text) + strlen(name) + 1;
}

/* NULL if the budget is spent. A new text must go into a list. */
struct sdepot_text *sdepot_text_intern(struct sdepot *depot, const char *name, gfp_t gfp)
{
	struct rb_node *node = rb_find(name, &depot->texts, cmp_text);
	struct sdepot_text *text;

	if (node)
		return rb_entry(node, struct sdepot_text, node);
	text = sdepot_budget_zalloc(&depot->budget, text_size(name), gfp);
	if (text) {
		memcpy(text->name, name, strlen(name) + 1);
		rb_add(&text->node, &depot->texts, text_less);
	}
	return text;
}

static struct sdepot_names *names_of(const struct sdepot_block *block)
{
	return rcu_dereference_raw(block->names);
}

static int cmp_kept(const void *index, const void *kept)
{
	return *(const u16 *)index - ((const struct kept *)kept)->index;
}

/* Under RCU or the rewrite lock. NULL if the name was lost. */
struct sdepot_text *sdepot_kept_find(const struct sdepot_block *block, u16 index)
{
	const struct sdepot_names *names = names_of(block);
	const struct kept *kept;

	kept = names ? bsearch(&index, names->kept, names->nr, sizeof(*kept), cmp_kept) : NULL;
	return kept ? kept->text : NULL;
}

u32 sdepot_kept_count(const struct sdepot_block *block)
{
	const struct sdepot_names *names = names_of(block);

	return names ? names->nr : 0;
}

size_t sdepot_kept_size(u32 count)
{
	return count ? sizeof(struct sdepot_names) + count * sizeof(struct kept) : 0;
}

struct sdepot_names *sdepot_kept_alloc(struct sdepot *depot, u32 max, gfp_t gfp)
{
	struct sdepot_names *names =
		sdepot_budget_zalloc(&depot->budget, sdepot_kept_size(max), gfp);

	if (names)
		names->max = max;
	return names;
}

void sdepot_kept_append(struct sdepot_names *names, u16 index, struct sdepot_text *text)
{
	text->refs++;
	names->kept[names->nr++] = (struct kept){ text, index };
}

static void release(struct sdepot *depot, const struct sdepot_names *names)
{
	u32 i;

	for (i = 0; i < names->nr; i++) {
		struct sdepot_text *text = names->kept[i].text;

		if (--text->refs)
			continue;
		rb_erase(&text->node, &depot->texts);
		sdepot_budget_free(&depot->budget, text, text_size(text->name));
	}
	sdepot_budget_refund(&depot->budget, sdepot_kept_size(names->max));
}

/* @names has all that the block's list had, so no text goes from under a reader. */
void sdepot_kept_replace(struct sdepot *depot, struct sdepot_block *block,
			 struct sdepot_names *names)
{
	struct sdepot_names *old = names_of(block);

	rcu_assign_pointer(block->names, names);
	if (old) {
		release(depot, old);
		kvfree_rcu(old, rcu);
	}
}

/* For a block that no reader can reach. */
void sdepot_kept_drop(struct sdepot *depot, struct sdepot_block *block)
{
	struct sdepot_names *names = names_of(block);

	if (names)
		release(depot, names);
	kvfree(names);
}
