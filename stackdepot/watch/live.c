// SPDX-License-Identifier: GPL-2.0
#include "live.h"

atomic_t live_counts[1 << LIVE_BITS];

void live_count_block(unsigned long key, int change)
{
	unsigned long i;

	for (i = 0; i < BIT(key_order(key)); i++)
		atomic_add(change, live_count(block_key(key_pfn(key) + i, 0)));
}

struct removal {
	struct watch *watch;
	u64 before;
};

static void remove(void *data, unsigned long key, size_t size)
{
	const struct removal *removal = data;
	struct watch *watch = removal->watch;
	struct sdepot_entry_info info;

	if (key_is_note(key))
		sdepot_ledger_remove(watch->ledger, key);
	else if (!sdepot_ledger_lookup(watch->ledger, key, &info) && info.recorded < removal->before)
		live_remove(watch, key);
}

/* Remove all notes, and the entries that were recorded before @time. */
void live_remove_older(struct watch *watch, u64 time)
{
	sdepot_ledger_for_each(watch->ledger, remove, &(struct removal){ watch, time });
}

static void uncount(void *unused, unsigned long key, size_t size)
{
	if (!key_is_note(key))
		live_count_key(key, -1);
}

/* No hook can see @watch any more. Its entries stay, for reports. */
void live_uncount_all(struct watch *watch)
{
	sdepot_ledger_for_each(watch->ledger, uncount, NULL);
}
