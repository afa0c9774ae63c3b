// SPDX-License-Identifier: GPL-2.0
#include "common/text.h"
#include "report/rows.h"

static const struct frame *blamed_frame(const struct dump *dump, const struct site *site)
{
	for (unsigned int i = 0; dump->module && i < site->nr_frames; i++)
		if (same_name(site->frames[i]->function->module->name, dump->module))
			return site->frames[i];
	return site->frames[0];
}

unsigned int row_hash(const void *row)
{
	return ((const struct row *)row)->frame->number;
}

gboolean row_equal(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->frame == b->frame && a->class == b->class && a->allocator == b->allocator;
}

static void row_free(void *row)
{
	g_ptr_array_unref(((struct row *)row)->sites);
	g_free(row);
}

static int larger_first(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int compare_sites(const void *a, const void *b)
{
	return larger_first((*(struct site *const *)a)->live.bytes,
			    (*(struct site *const *)b)->live.bytes);
}

static int compare_rows(const void *a, const void *b)
{
	return larger_first((*(struct row *const *)a)->live.bytes,
			    (*(struct row *const *)b)->live.bytes);
}

/* Return the rows of the @sites that have live allocations, largest first. */
GPtrArray *rows_of(const struct dump *dump, const GPtrArray *sites)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(row_hash, row_equal);
	GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);

	for (unsigned int i = 0; i < sites->len; i++) {
		struct site *site = sites->pdata[i];
		struct row key = { blamed_frame(dump, site), site->class, site->allocator };
		struct row *row = g_hash_table_lookup(seen, &key);

		if (!site->live.allocs)
			continue;
		if (!row) {
			row = g_memdup2(&key, sizeof(key));
			row->sites = g_ptr_array_new();
			g_hash_table_add(seen, row);
			g_ptr_array_add(rows, row);
		}
		add_amount(&row->live, site->live);
		g_ptr_array_add(row->sites, site);
	}
	for (unsigned int i = 0; i < rows->len; i++)
		g_ptr_array_sort(((struct row *)rows->pdata[i])->sites, compare_sites);
	g_ptr_array_sort(rows, compare_rows);
	return rows;
}
