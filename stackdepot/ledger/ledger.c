// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a ledger, and setting its mark. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "../front/create.h"
#include "../front/registry.h"
#include "bad_releases.h"
#include "debugfs.h"
#include "lookup.h"
#include "observer.h"
#include "report.h"
#include "reserve.h"

#define SITES_RESERVE	2048	/* about as many as the depot's reserve has stacks */
#define PRINTED_ROWS	100

static void ledger_free(struct sdepot_ledger *ledger)
{
	sdepot_destroy(ledger->depot);
	sdepot_report_drop_mark(ledger);
	kvfree(ledger->bad_releases);
	sdepot_map_free(&ledger->live);
	sdepot_map_free(&ledger->sites);
	kvfree(ledger);
}

static void destroy_owner(struct sdepot_owner *owner)
{
	sdepot_ledger_destroy(sdepot_owner_to_ledger(owner));
}

static int ledger_init(struct sdepot_ledger *ledger, const char *name,
		       const struct sdepot_ledger_config *config)
{
	ledger->tracker = config->tracker;
	ledger->owner.show_stats = sdepot_ledger_show_stats;
	ledger->owner.destroy = destroy_owner;
	sdepot_ledger_reserve_init(ledger);
	mutex_init(&ledger->sites_lock);

	ledger->depot = sdepot_create_as(name, &config->depot, true);
	if (IS_ERR(ledger->depot))
		return PTR_ERR(ledger->depot);
	if (!ledger->tracker) {
		ledger->bad_releases = sdepot_bad_releases_create(ledger->depot, &ledger->budget);
		if (!ledger->bad_releases)
			return -ENOMEM;
	}
	return sdepot_map_init(&ledger->sites, &ledger->budget, SITES_RESERVE) ?:
	       sdepot_map_init(&ledger->live, &ledger->budget,
			       config->reserve ?: SDEPOT_DEFAULT_RESERVE) ?:
	       sdepot_map_grow(&ledger->live, GFP_KERNEL) ?:
	       sdepot_map_grow(&ledger->sites, GFP_KERNEL);
}

/**
 * sdepot_ledger_create() - Make an empty ledger, with a depot of its own.
 * @name: The depot's, as for sdepot_create(). If a plain depot has that name, the ledger is
 *	shown as "@name.ledger".
 * @config: NULL for the defaults.
 *
 * Every other call in <sdepot/ledger.h> accepts an error from this one as its ledger.
 *
 * Context: Sleeps.
 * Return: The ledger, or an error as from sdepot_create().
 */
struct sdepot_ledger *sdepot_ledger_create(const char *name,
					   const struct sdepot_ledger_config *config)
{
	static const struct sdepot_ledger_config defaults;
	struct sdepot_budget budget = {};
	struct sdepot_ledger *ledger;
	int err;

	config = config ?: &defaults;
	budget.max = config->max_bytes ?: SDEPOT_DEFAULT_BYTES;
	err = sdepot_check_budget(budget.max);
	if (err)
		return ERR_PTR(err);
	ledger = sdepot_budget_zalloc(&budget, sizeof(*ledger), GFP_KERNEL);
	if (!ledger)
		return ERR_PTR(-ENOMEM);
	ledger->budget = budget;
	err = ledger_init(ledger, name, config);
	if (err) {
		ledger_free(ledger);
		return ERR_PTR(err);
	}
	sdepot_set_owner(ledger->depot, &ledger->owner);
	sdepot_ledger_add_files(ledger);
	return ledger;
}
EXPORT_SYMBOL_GPL(sdepot_ledger_create);

static void print_leaks(struct sdepot_ledger *ledger)
{
	const char *name = ledger->depot->name;
	struct sdepot_report report;
	size_t i;

	if (sdepot_report_make(&report, ledger, SDEPOT_ROWS_LIVE)) {
		pr_warn("%s: no memory for the leak report\n", name);
		return;
	}
	if (report.stats.lost)
		pr_warn("%s: %llu records were lost, so leaks may be missing\n", name,
			report.stats.lost);
	if (report.nr_rows)
		pr_warn("%s: leaked %llu bytes in %llu allocations\n", name,
			report.stats.live[SDEPOT_DIRECT].bytes,
			report.stats.live[SDEPOT_DIRECT].allocs);
	for (i = 0; i < min_t(size_t, report.nr_rows, PRINTED_ROWS); i++) {
		const struct sdepot_row *row = report.rows[i];

		pr_warn("%s: %llu bytes in %llu allocations from%s\n", name, row->live.bytes,
			row->live.allocs, row->id ? ":" : " an unknown stack");
		sdepot_print(ledger->depot, row->id);
	}
	if (i < report.nr_rows)
		pr_warn("%s: and less from each of %zu more stacks\n", name, report.nr_rows - i);
	sdepot_report_free(&report);
}

/**
 * sdepot_ledger_destroy() - Log what is still live as a leak, and free the ledger.
 * @ledger: The ledger. NULL or an error is ignored.
 *
 * As with sdepot_destroy(), the caller's own calls on it must have returned.
 *
 * Context: Sleeps.
 */
void sdepot_ledger_destroy(struct sdepot_ledger *ledger)
{
	if (IS_ERR_OR_NULL(ledger))
		return;
	sdepot_ledger_drop_observer(ledger);
	sdepot_ledger_reserve_stop(ledger);
	if (!ledger->tracker) {
		sdepot_bad_releases_flush(ledger->bad_releases);
		print_leaks(ledger);
	}
	ledger_free(ledger);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_destroy);

/**
 * sdepot_ledger_depot() - The depot that holds a ledger's stacks.
 * @ledger: The ledger.
 *
 * Context: Any.
 * Return: The depot, which is destroyed with the ledger; NULL for a NULL or error @ledger.
 */
struct sdepot *sdepot_ledger_depot(struct sdepot_ledger *ledger)
{
	return IS_ERR_OR_NULL(ledger) ? NULL : ledger->depot;
}
EXPORT_SYMBOL_GPL(sdepot_ledger_depot);

/**
 * sdepot_ledger_mark() - From now on, have ``allocs_since_mark`` show only later entries.
 * @ledger: The ledger.
 *
 * Context: Sleeps.
 */
void sdepot_ledger_mark(struct sdepot_ledger *ledger)
{
	u64 now = ktime_get_mono_fast_ns();

	if (IS_ERR_OR_NULL(ledger))
		return;
	atomic64_set(&ledger->mark, now + 1);
	/* Wait for the clock to advance, so that later entries are after the mark. */
	while (ktime_get_mono_fast_ns() <= now)
		cond_resched();
	sdepot_report_keep_mark(ledger);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_mark);

/* A parameter and not a file in debugfs, since lockdown leaves parameters writable. */
static int set_mark(const char *text, const struct kernel_param *kp)
{
	struct sdepot_ledger *ledger;

	mutex_lock(&sdepot_registry_lock);
	ledger = sdepot_ledger_find(text);
	sdepot_ledger_mark(ledger);
	mutex_unlock(&sdepot_registry_lock);
	return ledger ? 0 : -ENOENT;
}
module_param_call(mark, set_mark, NULL, NULL, 0200);
MODULE_PARM_DESC(mark, "Write a ledger's name to set its mark");
