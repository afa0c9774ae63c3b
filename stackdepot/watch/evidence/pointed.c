// SPDX-License-Identifier: GPL-2.0
/*
 * Stale words that point into a module are common. So a word counts only in a place that its
 * owner clears on unregistering: a table of pointers, an XArray, or the link of a list.
 */
#include <linux/hash.h>
#include <linux/poison.h>
#include <linux/xarray.h>

#include "../peek.h"
#include "pointed.h"
#include "statics.h"

#define MAX_STRUCTURE	512
#define MAX_TABLE	SZ_4K
#define MAX_NODES	1024	/* of one XArray */

struct hunt {
	const struct member *member;
	unsigned long entry;		/* the module's structure that a table has, or 0 */
	unsigned int nr_nodes;
	struct static_word link;	/* to a structure of the module's, if it has a @where */
	unsigned long linked_from;	/* the variable that has @link */
};

/* Leave out struct module: the loader unlinks it only after our notifier has run. */
static bool is_in_data(const struct member *member, unsigned long addr)
{
	unsigned int i;

	for (i = 1; i < MODULE_REGIONS; i++)
		if (range_has(member->regions[i], addr))
			return addr - (unsigned long)member->mod >= sizeof(struct module);
	return false;
}

static unsigned int stale_bit(const struct static_word *word)
{
	return hash_long(word->where ^ rol64(word->value, 32), STALE_HASH_BITS);
}

static bool note_if_stale(void *data, const struct static_word *word)
{
	struct member *member = data;

	if (is_in_data(member, word->value))
		__set_bit(stale_bit(word), member->stale);
	return false;
}

/*
 * A module may be loaded where another's init data was, and pointers to that are never cleared.
 * They can be told from the module's own entries only before its init has run. Sleeps.
 */
void pointed_note_stale(struct member *member, bool from_init)
{
	memset(member->stale, from_init ? 0 : 0xff, sizeof(member->stale));
	if (from_init)
		statics_find(note_if_stale, member);
}

/* A structure that has callbacks, or names its module. A stripped module has no symbol for it. */
static bool is_operations(const struct member *member, unsigned long addr)
{
	struct sdepot_range variable = statics_variable_around(addr, member->mod);
	unsigned long at, word;

	if (variable.size ? variable.start != addr : statics_have_symbols(member->mod))
		return false;
	for (at = 0; at < min_not_zero(variable.size, 0UL + MAX_STRUCTURE); at += sizeof(long)) {
		word = peek_word(addr + at);
		if (word == (unsigned long)member->mod || member_owns(member, word + 1))
			return true;
	}
	return false;
}

/* Whether @word is in a variable that holds only pointers and NULLs. */
static bool is_in_table(const struct static_word *word)
{
	struct sdepot_range table = statics_variable_around(word->where, word->owner);
	unsigned long at, entry;

	if (!table.size || table.size > MAX_TABLE)
		return false;
	for (at = table.start; range_has(table, at); at += sizeof(long)) {
		entry = peek_word(at);
		if (entry && !page_behind(entry))
			return false;
	}
	return true;
}

/* Return an entry below @entry that is the module's, or 0. Each node names its XArray. */
static unsigned long search_xarray(struct hunt *hunt, unsigned long xarray, unsigned long entry, int levels)
{
	unsigned long node = entry - (unsigned long)xa_mk_internal(0), found = 0, i;

	if (!xa_is_node((void *)entry))
		return is_in_data(hunt->member, entry) && is_operations(hunt->member, entry) ? entry : 0;
	if (!levels || peek_word(node + offsetof(struct xa_node, array)) != xarray ||
	    hunt->nr_nodes++ >= MAX_NODES)
		return 0;
	for (i = 0; i < XA_CHUNK_SIZE && !found; i++)
		found = search_xarray(hunt, xarray, peek_word(node + offsetof(struct xa_node, slots[i])),
				      levels - 1);
	return found;
}

/*
 * Whether @word links another's variable to one of @member's in a singly linked list. Both must
 * have the link, and a pointer to their own module, at the same offsets.
 */
static bool is_link(const struct member *member, const struct static_word *word)
{
	struct sdepot_range theirs = statics_variable_around(word->where, word->owner);
	struct sdepot_range ours = statics_variable_around(word->value, member->mod);
	unsigned long size = min3(ours.size, theirs.size, 0UL + MAX_STRUCTURE);
	unsigned long offset = word->where - theirs.start, at, next;

	/* list_del_rcu() leaves ->next intact, so know a deleted node by its poisoned ->prev. */
	if (ours.start != word->value || offset >= size ||
	    peek_word(word->where + sizeof(long)) == (unsigned long)LIST_POISON2)
		return false;
	next = peek_word(ours.start + offset);
	if (next && statics_variable_around(next, NULL).start != next)
		return false;
	for (at = 0; at < size; at += sizeof(long))
		if (peek_word(ours.start + at) == (unsigned long)member->mod)
			return peek_word(theirs.start + at) == (unsigned long)word->owner;
	return false;
}

static bool is_entry(void *data, const struct static_word *word)
{
	struct hunt *hunt = data;

	if (xa_is_node((void *)word->value)) {
		hunt->nr_nodes = 0;
		hunt->entry = search_xarray(hunt, word->where - offsetof(struct xarray, xa_head),
					    word->value, DIV_ROUND_UP(BITS_PER_LONG, XA_CHUNK_SHIFT));
	} else if (is_in_data(hunt->member, word->value)) {
		if (is_link(hunt->member, word)) {
			hunt->link = *word;
			hunt->linked_from = statics_variable_around(word->where, word->owner).start;
		} else if (!test_bit(stale_bit(word), hunt->member->stale) &&
			   is_operations(hunt->member, word->value) && is_in_table(word)) {
			hunt->entry = word->value;
		}
	}
	return hunt->entry;
}

static bool has_value(void *value, const struct static_word *word)
{
	return word->value == (unsigned long)value;
}

/*
 * Find the first table or list of other code that points into @member's static data. The result's
 * holder is 0 if there is none. Sleeps.
 */
struct pointed pointed_into(const struct member *member)
{
	struct hunt hunt = { member };
	unsigned long holder = statics_find(is_entry, &hunt);

	if (holder)
		return (struct pointed){ "pointer", hunt.entry, holder };
	/* The node before the module's may have left the list itself, and kept its link. */
	if (hunt.link.where && statics_find(has_value, (void *)hunt.linked_from))
		return (struct pointed){ "list_node", hunt.link.value, hunt.link.where };
	return (struct pointed){};
}
