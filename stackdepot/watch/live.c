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
	unsigned long spared;
};

static void remove(void *data, unsigned long key, size_t size)
{
	const struct removal *removal = data;

	if (key_is_note(key))
		sdepot_ledger_remove(removal->watch->ledger, key);
	else if (key != removal->spared)
		live_remove(removal->watch, key);
}

/* @spared is a key, or 0. */
void live_remove_all_but(struct watch *watch, unsigned long spared)
{
	sdepot_ledger_for_each(watch->ledger, remove, &(struct removal){ watch, spared });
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
