// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/text.h"
#include "report/rows.h"

/* What finds the row of a lost object from those that it keeps alive. */
struct root {
	const struct site *stack;
	const struct frame *handed;
};

static const struct frame *blamed_frame(const struct dump *dump, const struct site *site)
{
	const struct frame *alike = NULL;

	if (site->finding.by != BY_DRIVER)
		return site->finding.handed ?: site->frames[0];
	for (unsigned int i = 0; dump->module && i < site->nr_frames; i++) {
		const char *module = site->frames[i]->function->module->name;

		if (site->frames[i]->function->module->in_driver || !strcmp(module, dump->module))
			return site->frames[i];
		if (!alike && same_name(module, dump->module))
			alike = site->frames[i];
	}
	return alike ?: site->frames[0];
}

unsigned int row_hash(const void *row)
{
	return ((const struct row *)row)->frame->number;
}

gboolean row_equal(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->frame == b->frame && a->class == b->class && a->allocator == b->allocator &&
	       a->parent == b->parent && a->kind == b->kind && same_holder(&a->object, &b->object);
}

static unsigned int root_hash(const void *root)
{
	return stack_hash(((const struct root *)root)->stack);
}

static gboolean root_equal(const void *left, const void *right)
{
	const struct root *a = left, *b = right;

	return a->handed == b->handed && same_stack(a->stack, b->stack);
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

static enum sort sort_of(const struct row *row)
{
	return ((const struct site *)row->sites->pdata[0])->finding.sort;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	const struct row *top_a = a->parent ?: a, *top_b = b->parent ?: b;

	/* Registrations and references have no size, and must not be lost among small rows. */
	if (top_a != top_b)
		return larger_first(sort_of(top_a), sort_of(top_b)) ?:
		       larger_first(top_a->group_bytes, top_b->group_bytes) ?:
		       larger_first(top_b->number, top_a->number);
	return !!a->parent - !!b->parent ?: larger_first(a->live.bytes, b->live.bytes);
}

/* What row_equal() needs to find the row of @site, if that has no parent. */
struct row row_key(const struct dump *dump, const struct site *site)
{
	struct row key = { blamed_frame(dump, site), site->class, site->allocator, NULL, site->finding.kind };

	if (site->finding.sort == SORT_REGISTERED)
		key.object = site->finding.object;
	return key;
}

static struct row *add_site(GPtrArray *rows, GHashTable *seen, const struct dump *dump,
			    struct site *site, struct row *parent)
{
	struct row key = row_key(dump, site), *row;

	key.parent = parent;
	key.number = rows->len;
	row = g_hash_table_lookup(seen, &key);
	if (!row) {
		row = g_memdup2(&key, sizeof(key));
		row->sites = g_ptr_array_new();
		g_hash_table_add(seen, row);
		g_ptr_array_add(rows, row);
	}
	add_amount(&row->live, site->live);
	row->age_ms = MAX(row->age_ms, site->age_ms);
	(parent ?: row)->group_bytes += site->live.bytes;
	g_ptr_array_add(row->sites, site);
	return row;
}

static bool is_under_lost(const struct site *site)
{
	return is_lost(site) && site->finding.under;
}

/* An object has the handed-to frame of the lost object above it, if that has one. */
static struct row *parent_of(GHashTable *roots, const struct finding *finding)
{
	return g_hash_table_lookup(roots, &(struct root){ finding->under, finding->handed }) ?:
	       g_hash_table_lookup(roots, &(struct root){ finding->under });
}

static GPtrArray *make_rows(const struct dump *dump, const GPtrArray *sites, bool grouped)
{
	g_autoptr(GHashTable) roots = g_hash_table_new_full(root_hash, root_equal, g_free, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(row_hash, row_equal);
	GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);

	for (unsigned int i = 0; i < sites->len; i++) {
		struct site *site = sites->pdata[i];
		struct root root = { site, site->finding.handed };
		struct row *row;

		if (!site->live.allocs || is_under_lost(site))
			continue;
		row = add_site(rows, seen, dump, site, NULL);
		if (grouped && (is_lost(site) || site->finding.evidence == EVIDENCE_REFERENCE))
			g_hash_table_insert(roots, g_memdup2(&root, sizeof(root)), row);
	}
	for (unsigned int i = 0; i < sites->len; i++) {
		struct site *site = sites->pdata[i];

		if (site->live.allocs && is_under_lost(site))
			add_site(rows, seen, dump, site, parent_of(roots, &site->finding));
	}
	for (unsigned int i = 0; i < rows->len; i++)
		g_ptr_array_sort(((struct row *)rows->pdata[i])->sites, compare_sites);
	g_ptr_array_sort(rows, compare_rows);
	return rows;
}

/*
 * Return the rows of the @sites that have live allocations, largest first. The rows of what a lost
 * object alone keeps alive follow its own.
 */
GPtrArray *rows_of(const struct dump *dump, const GPtrArray *sites)
{
	return make_rows(dump, sites, true);
}

/* Likewise, but no row has a parent, so that row_equal() can compare the rows of two dumps. */
GPtrArray *flat_rows_of(const struct dump *dump, const GPtrArray *sites)
{
	return make_rows(dump, sites, false);
}
