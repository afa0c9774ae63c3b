// SPDX-License-Identifier: GPL-2.0
/* A list node is known by its shape: its neighbours are live, and point back to it. */
#include <linux/notifier.h>

#include "../peek.h"
#include "linked.h"
#include "words.h"

#define MAX_STEPS 4096	/* along one list */

static bool is_live(struct slab_memo *memo, unsigned long addr)
{
	memo->slab = NULL;
	return !slab_is_known() || !slab_word_is_dead(memo, addr);
}

/*
 * Whether @node is a linked list_head or hlist_node. Both have the back pointer in their second
 * word, and an hlist ends in NULL.
 */
static bool is_node(struct slab_memo *memo, unsigned long node)
{
	unsigned long prev = peek_word(node + sizeof(long)), next;

	if (prev < PAGE_SIZE || prev == node || peek_word(prev) != node)
		return false;
	next = peek_word(node);
	return is_live(memo, prev) && (!next || (peek_word(next + sizeof(long)) == node && is_live(memo, next)));
}

/*
 * Whether @addr is in an object that others allocated. What a driver allocated before the watch
 * began would look the same, and so would any pages of its own.
 */
static bool is_others_object(const struct watch *watch, unsigned long addr)
{
	unsigned long start = watch->from_init && slab_is_known() ? slab_object_start(addr) : 0;
	struct sdepot_entry_info info;

	return start && (sdepot_ledger_lookup(watch->ledger, make_key(KEY_SLAB, start), &info) ||
			 !tag_of(watch, info.site).depth);
}

/*
 * If @node is on a list that is not the driver's alone, return another's node of it, or else 0.
 * A list's head is mostly static, so such a node is preferred.
 */
unsigned long linked_outsider(const struct watch *watch, struct slab_memo *memo, unsigned long node)
{
	unsigned long at = node, found = 0, before;
	int i;

	if (!is_node(memo, node))
		return 0;
	for (i = 0; i < MAX_STEPS; i++, at = before) {
		before = peek_word(at + sizeof(long));
		if (!before || before == node || peek_word(before) != at || !is_live(memo, before))
			break;
		if (watch_covers(watch, before))
			continue;
		if (is_static(before))
			return before;
		if (!found && is_others_object(watch, before))
			found = before;
	}
	return found;
}

/* @head is where a chain keeps its first block. A chain may be freed with blocks still on it. */
bool linked_on_chain(struct slab_memo *memo, unsigned long head, unsigned long block)
{
	unsigned long at = is_live(memo, head) ? peek_word(head) : 0;
	int i;

	for (i = 0; i < MAX_STEPS && at && at != block; i++)
		at = peek_word(at + offsetof(struct notifier_block, next));
	return at == block;
}
