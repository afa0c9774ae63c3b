// SPDX-License-Identifier: GPL-2.0
#include "report/growth.h"

static GHashTable *set_of(const GPtrArray *rows)
{
	GHashTable *set = g_hash_table_new(row_hash, row_equal);

	for (unsigned int i = 0; i < rows->len; i++)
		g_hash_table_add(set, rows->pdata[i]);
	return set;
}

static void count(struct growth *sum, GHashTable *rows, const struct row *key, struct amount now,
		  struct amount before)
{
	struct row *row = g_hash_table_lookup(rows, key);

	add_growth(sum, now, before);
	if (row)
		add_growth(&row->growth, now, before);
}

/*
 * Set the growth of flat @rows, and return that of all @sites. Those include sites with nothing
 * live any more, such as the stack that first filled a ring.
 */
struct growth grow_since_mark(GPtrArray *rows, const struct dump *dump, const GPtrArray *sites)
{
	g_autoptr(GHashTable) set = set_of(rows);
	struct growth sum = {};

	for (unsigned int i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];
		struct row key = row_key(dump, site);

		count(&sum, set, &key, site->now, site->at_mark);
	}
	return sum;
}

/* Likewise, since the flat rows of an earlier dump. */
struct growth grow_since_rows(GPtrArray *rows, const GPtrArray *before)
{
	g_autoptr(GHashTable) set = set_of(rows);
	const struct amount none = {};
	struct growth sum = {};

	for (unsigned int i = 0; i < rows->len; i++)
		count(&sum, set, rows->pdata[i], ((struct row *)rows->pdata[i])->live, none);
	for (unsigned int i = 0; i < before->len; i++)
		count(&sum, set, before->pdata[i], none, ((struct row *)before->pdata[i])->live);
	return sum;
}

bool has_grown(const struct row *row)
{
	return row->growth.allocs > 0 || row->growth.bytes > 0;
}

#define MORE_FIRST(a, b) (((a) < (b)) - ((a) > (b)))

/* A cache of objects that vary in size swings in bytes, so growth in count comes before that. */
static int most_grown_first(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	return MORE_FIRST(a->growth.allocs > 0, b->growth.allocs > 0) ?:
	       MORE_FIRST(a->growth.bytes, b->growth.bytes) ?: MORE_FIRST(a->growth.allocs, b->growth.allocs);
}

/* Those that have grown come first. */
void rank_by_growth(GPtrArray *rows)
{
	g_ptr_array_sort(rows, most_grown_first);
}
