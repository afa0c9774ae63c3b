// SPDX-License-Identifier: GPL-2.0
/*
 * Reports. Live totals are counted from the entries on demand, so a release updates no
 * counters. An entry that is added or removed during the count may or may not be included.
 */
#include <linux/export.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/timekeeping.h>

#include "bad_releases.h"
#include "report.h"

/* A site's tag. */
union cached_origin {
	u32 tag;
	struct {
		struct sdepot_origin origin;
		bool valid;
	};
};

static void add(struct sdepot_amount *sum, u64 allocs, u64 bytes)
{
	sum->allocs += allocs;
	sum->bytes += bytes;
}

static struct sdepot_row *row_for(struct sdepot_report *report, sdepot_id_t id)
{
	struct sdepot_row *row = xa_load(&report->by_id, id);

	if (row)
		return row;
	row = kzalloc(sizeof(*row), GFP_KERNEL);
	if (!row || xa_err(xa_store(&report->by_id, id, row, GFP_KERNEL))) {
		kfree(row);
		return NULL;
	}
	row->id = id;
	row->oldest = report->time;
	report->nr_rows++;
	return row;
}

static struct sdepot_row *row_for_finding(struct sdepot_report *report, struct sdepot_row *plain,
					  const struct sdepot_finding *finding)
{
	struct sdepot_row *row;
	size_t i;

	for (row = plain->next; row; row = row->next)
		if (!memcmp(row->finding, finding, sizeof(*finding)))
			return row;
	for (i = 0; i < ARRAY_SIZE(finding->related); i++) {
		row = finding->related[i] ? row_for(report, finding->related[i]) : plain;
		if (!row)
			return NULL;
		row->is_related |= finding->related[i];
	}
	row = kmalloc(sizeof(*row) + sizeof(*finding), GFP_KERNEL);
	if (!row)
		return NULL;
	*row = (struct sdepot_row){
		.id = plain->id, .oldest = report->time, .next = plain->next,
		.finding = memcpy(row + 1, finding, sizeof(*finding)),
	};
	plain->next = row;
	report->nr_rows++;
	return row;
}

static struct sdepot_row *row_for_entry(struct sdepot_report *report,
					const struct sdepot_tracker *tracker,
					const struct sdepot_value *entry)
{
	const struct sdepot_entry_info info = { entry->size, entry->word, entry->tag };
	struct sdepot_row *row = row_for(report, entry->tag);
	struct sdepot_finding finding;

	if (!row || !row->id || !tracker || !tracker->examine)
		return row;
	memset(&finding, 0, sizeof(finding));
	return tracker->examine(tracker, entry->key, &info, &finding) ?
		       row_for_finding(report, row, &finding) : row;
}

static struct sdepot_origin ask_tracker(struct sdepot_ledger *ledger, sdepot_id_t id, char *text)
{
	/* A reclaimed stack has no live entries, so hide its row. */
	if (sdepot_snprint(ledger->depot, id, text, SDEPOT_MAX_TEXT) < 0)
		return (struct sdepot_origin){ SDEPOT_NESTED };
	return ledger->tracker->classify(ledger->tracker, text);
}

static bool is_hidden(struct sdepot_ledger *ledger, sdepot_id_t id)
{
	unsigned long first;

	return sdepot_fetch(ledger->depot, id, &first, 1) == 1 && sdepot_is_tag(first) &&
	       first & SDEPOT_TAG_HIDDEN;
}

static void classify(struct sdepot_ledger *ledger, struct sdepot_row *row, char *text)
{
	if (row->classified || !ledger->tracker || !row->id)
		return;
	row->classified = true;
	if (is_hidden(ledger, row->id))
		row->origin.class = SDEPOT_NESTED;
	else
		row->origin = ask_tracker(ledger, row->id, text);
}

/* Give the rows with findings their origin, and have @plain show if a finding names it. */
static void classify_findings(struct sdepot_ledger *ledger, struct sdepot_row *plain, char *text)
{
	struct sdepot_origin origin = plain->origin;
	struct sdepot_row *row;

	if (!plain->next && !plain->is_related)
		return;
	if (is_hidden(ledger, plain->id))
		origin = ask_tracker(ledger, plain->id, text);
	for (row = plain->next; row; row = row->next) {
		row->origin = origin;
		if (origin.class != SDEPOT_NESTED)
			row->origin.class = row->finding->class;
	}
	if (plain->origin.class == SDEPOT_NESTED && plain->is_related) {
		*plain = (struct sdepot_row){ plain->id, origin, .oldest = plain->oldest,
					      .is_related = true, .next = plain->next };
		plain->origin.class = SDEPOT_CACHED;
	} else if (plain->origin.class != SDEPOT_NESTED && plain->next && !plain->live.allocs) {
		swap(plain->total, plain->next->total);
		swap(plain->at_mark, plain->next->at_mark);
		plain->is_related = false;
	}
}

static int count_live(struct sdepot_report *report, struct sdepot_ledger *ledger,
		      const struct sdepot_tracker *tracker, bool only_new)
{
	u64 mark = atomic64_read(&ledger->mark);
	struct sdepot_value entry;
	struct sdepot_row *row;
	u32 n;

	for (n = 0; n < sdepot_map_nr_entries(&ledger->live); n++) {
		if (!(n % SDEPOT_MAP_CHUNK))
			cond_resched();
		if (!sdepot_map_read(sdepot_map_entry(&ledger->live, n), &entry) || !entry.word ||
		    (only_new && entry.word < mark))
			continue;
		row = row_for_entry(report, tracker, &entry);
		if (!row)
			return -ENOMEM;
		add(&row->live, 1, entry.size);
		if (entry.word >= mark)
			add(&row->since_mark, 1, entry.size);
		row->oldest = min(row->oldest, entry.word);
	}
	return 0;
}

/* A stack that has been reclaimed since the mark has no row, and nothing live. */
static void copy_mark(struct sdepot_report *report, struct sdepot_report *at_mark)
{
	struct sdepot_row *then, *row;
	unsigned long id;

	if (!at_mark)
		return;
	report->marked = at_mark->time;
	xa_for_each(&at_mark->by_id, id, then) {
		row = xa_load(&report->by_id, id);
		if (row)
			row->at_mark = then->live;
		cond_resched();
	}
}

static int count_totals(struct sdepot_report *report, struct sdepot_ledger *ledger, char *text)
{
	struct sdepot_row *other = row_for(report, 0), *row = other;
	struct sdepot_value site;
	u32 n;

	mutex_lock(&ledger->sites_lock);
	for (n = 0; row && n < sdepot_map_nr_entries(&ledger->sites); n++, cond_resched()) {
		struct sdepot_entry *entry = sdepot_map_entry(&ledger->sites, n);
		union cached_origin cached;

		if (!sdepot_map_read(entry, &site))
			continue;
		row = sdepot_fetch(ledger->depot, site.key, NULL, 0) ? other :
								       row_for(report, site.key);
		if (!row)
			break;
		add(&row->total, site.word, site.size);

		cached.tag = site.tag;
		if (cached.valid && row != other) {
			row->origin = cached.origin;
			row->classified = true;
		}
		classify(ledger, row, text);
		cached = (union cached_origin){ .origin = row->origin, .valid = true };
		WRITE_ONCE(entry->tag, cached.tag);
	}
	copy_mark(report, ledger->at_mark);
	if (row)
		add(&other->total, atomic64_read(&ledger->other_allocs),
		    atomic64_read(&ledger->other_bytes));
	mutex_unlock(&ledger->sites_lock);
	return row ? 0 : -ENOMEM;
}

static int largest_first(const void *left, const void *right)
{
	const struct sdepot_row *a = *(struct sdepot_row * const *)left;
	const struct sdepot_row *b = *(struct sdepot_row * const *)right;

	cond_resched();
	if (a->live.bytes != b->live.bytes)
		return a->live.bytes < b->live.bytes ? 1 : -1;
	return a->id < b->id ? -1 : a->id > b->id;
}

static void add_row(struct sdepot_report *report, struct sdepot_row *row, enum sdepot_rows which)
{
	struct sdepot_ledger_stats *stats = &report->stats;

	if (row->origin.class == SDEPOT_NESTED)
		return;
	add(&stats->live[row->origin.class], row->live.allocs, row->live.bytes);
	add(&stats->total, row->total.allocs, row->total.bytes);
	if (!row->id)
		stats->unknown = row->live;
	if (which == SDEPOT_ROWS_ALL ? row->live.allocs || row->total.allocs || row->is_related :
				       which != SDEPOT_ROWS_NONE && row->live.allocs)
		report->rows[report->nr_rows++] = row;
}

static int sum_up(struct sdepot_report *report, struct sdepot_ledger *ledger,
		  enum sdepot_rows which, char *text)
{
	struct sdepot_ledger_stats *stats = &report->stats;
	struct sdepot_row *row;
	unsigned long id;

	report->rows = kvmalloc_array(report->nr_rows, sizeof(row), GFP_KERNEL);
	if (!report->rows)
		return -ENOMEM;
	report->nr_rows = 0;
	xa_for_each(&report->by_id, id, row) {
		cond_resched();
		classify(ledger, row, text);
		classify_findings(ledger, row, text);
		for (; row; row = row->next)
			add_row(report, row, which);
	}
	sort(report->rows, report->nr_rows, sizeof(row), largest_first, NULL);

	stats->lost = atomic_long_read(&ledger->lost);
	stats->replaced = atomic_long_read(&ledger->replaced);
	stats->bad_releases = sdepot_bad_releases_count(ledger->bad_releases);
	stats->bytes = sdepot_budget_used(&ledger->budget);
	return 0;
}

/* Sleeps. After an error, there is nothing to free. */
int sdepot_report_make(struct sdepot_report *report, struct sdepot_ledger *ledger,
		       enum sdepot_rows which)
{
	char *text = kvmalloc(SDEPOT_MAX_TEXT, GFP_KERNEL);
	int err = -ENOMEM;

	*report = (struct sdepot_report){ .time = ktime_get_mono_fast_ns() };
	xa_init(&report->by_id);
	if (text)
		err = count_live(report, ledger, ledger->tracker, which == SDEPOT_ROWS_SINCE_MARK) ?:
		      count_totals(report, ledger, text) ?: sum_up(report, ledger, which, text);
	kvfree(text);
	if (err)
		sdepot_report_free(report);
	return err;
}

void sdepot_report_free(struct sdepot_report *report)
{
	struct sdepot_row *row, *next;
	unsigned long id;

	xa_for_each(&report->by_id, id, row) {
		for (; row; row = next) {
			next = row->next;
			kfree(row);
		}
		cond_resched();
	}
	xa_destroy(&report->by_id);
	kvfree(report->rows);
}

static void free_mark(struct sdepot_report *at_mark)
{
	if (at_mark)
		sdepot_report_free(at_mark);
	kfree(at_mark);
}

/* Keep each stack's live totals, so that a dump can tell growth from turnover. Sleeps. */
void sdepot_report_keep_mark(struct sdepot_ledger *ledger)
{
	struct sdepot_report *at_mark = kzalloc(sizeof(*at_mark), GFP_KERNEL);

	if (at_mark) {
		at_mark->time = ktime_get_mono_fast_ns();
		xa_init(&at_mark->by_id);
	}
	/* Short of memory, a dump has no such totals, which is better than those of an older mark. */
	if (at_mark && count_live(at_mark, ledger, NULL, false)) {
		free_mark(at_mark);
		at_mark = NULL;
	}
	mutex_lock(&ledger->sites_lock);
	swap(ledger->at_mark, at_mark);
	mutex_unlock(&ledger->sites_lock);
	free_mark(at_mark);
}

/* No report may be under way. */
void sdepot_report_drop_mark(struct sdepot_ledger *ledger)
{
	free_mark(ledger->at_mark);
}

/**
 * sdepot_ledger_read_stats() - Add up a ledger, in time that grows with its size.
 * @ledger: The ledger.
 * @stats: Filled in, or zeroed after an error.
 *
 * Context: Sleeps.
 * Return: 0, -ENOMEM, or -EINVAL for a NULL or error @ledger.
 */
int sdepot_ledger_read_stats(struct sdepot_ledger *ledger, struct sdepot_ledger_stats *stats)
{
	struct sdepot_report report;
	int err;

	*stats = (struct sdepot_ledger_stats){};
	err = IS_ERR_OR_NULL(ledger) ? -EINVAL :
				       sdepot_report_make(&report, ledger, SDEPOT_ROWS_NONE);
	if (err)
		return err;
	*stats = report.stats;
	sdepot_report_free(&report);
	return 0;
}
EXPORT_SYMBOL_GPL(sdepot_ledger_read_stats);

/**
 * sdepot_ledger_class() - The class that the latest report or stats gave an entry's stack.
 * @ledger: A tracker's ledger.
 * @key: Names the entry.
 *
 * Context: Any.
 * Return: An &enum sdepot_class, which is direct for a stack not yet judged; or -ENOENT.
 */
int sdepot_ledger_class(struct sdepot_ledger *ledger, unsigned long key)
{
	const struct sdepot_entry *entry = sdepot_map_find(&ledger->live, key), *site;
	union cached_origin cached;
	sdepot_id_t id;

	if (!entry)
		return -ENOENT;
	id = READ_ONCE(entry->tag);
	site = id ? sdepot_map_find(&ledger->sites, id) : NULL;
	cached.tag = site ? READ_ONCE(site->tag) : 0;
	return cached.origin.class;
}
EXPORT_SYMBOL_GPL(sdepot_ledger_class);

/**
 * sdepot_ledger_for_each() - Visit each entry and note that stays for the whole walk.
 * @ledger: A tracker's ledger.
 * @fn: It may sleep, and change the ledger.
 * @data: For @fn.
 *
 * Context: Sleeps.
 */
void sdepot_ledger_for_each(struct sdepot_ledger *ledger,
			    void (*fn)(void *data, unsigned long key, size_t size), void *data)
{
	struct sdepot_value entry;
	u32 n;

	for (n = 0; n < sdepot_map_nr_entries(&ledger->live); n++, cond_resched())
		if (sdepot_map_read(sdepot_map_entry(&ledger->live, n), &entry))
			fn(data, entry.key, entry.size);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_for_each);
