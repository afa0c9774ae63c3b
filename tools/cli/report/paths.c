// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/options.h"
#include "common/status.h"
#include "report/paths.h"

#define FRAMES_WITHOUT_MODULE 4

const char * const path_result_names[NR_PATH_RESULTS] = {
	[PATH_CLEAN] = "clean", [PATH_NOT_REACHED] = "not_reached", [PATH_LEAKS] = "leaks",
	[PATH_INCONCLUSIVE] = "inconclusive", [PATH_IN_USE] = "in_use", [PATH_PINNED] = "pinned",
	[PATH_WARNED] = "warned", [PATH_CRASHED] = "crashed", [PATH_HUNG] = "hung",
};

/*
 * Two trials have the same leak if it came through the same frames of the driver's. Those beneath
 * vary, as with whether a cache had to be refilled. A built-in driver's frames have no module.
 */
static const char *key_of(const struct row *row, const struct site *site)
{
	g_autoptr(GString) key = g_string_new(NULL);

	for (unsigned int i = 0; i < site->nr_frames; i++)
		if (site->frames[i]->function->module->in_driver)
			g_string_append_printf(key, "%u ", site->frames[i]->number);
	if (!key->len && row->parent)
		return key_of(row->parent, row->parent->sites->pdata[0]);
	if (!key->len && site->finding.by == BY_DRIVER)
		for (unsigned int i = 0; i < MIN(site->nr_frames, FRAMES_WITHOUT_MODULE); i++)
			g_string_append_printf(key, "%u ", site->frames[i]->number);
	g_string_append_printf(key, "%u %s %s", row->frame->number, row->kind ?: "",
			       row->object.name ?: "");
	return g_intern_string(key->str);
}

struct paths *paths_new(const struct report *plain, struct calls calls)
{
	struct paths paths = { *plain, calls, .all = g_ptr_array_new(), .leaks = g_ptr_array_new(),
			       .leaks_by_key = g_hash_table_new(NULL, NULL),
			       .unblamed = g_hash_table_new(NULL, NULL) };

	for (unsigned int i = 0; i < plain->rows->len; i++) {
		const struct row *row = plain->rows->pdata[i];

		for (unsigned int n = 0; n < row->sites->len; n++)
			g_hash_table_add(paths.unblamed, (void *)key_of(row, row->sites->pdata[n]));
	}
	return g_memdup2(&paths, sizeof(paths));
}

static struct path_leak *new_leak(struct paths *paths, const char *key, const struct row *row,
				  const struct report *report)
{
	struct path_leak *leak = g_new0(struct path_leak, 1);

	*leak = (struct path_leak){ row->frame, *report, g_ptr_array_new() };
	leak->report.sites = g_ptr_array_new();
	leak->report.held = (struct amount){};
	g_hash_table_insert(paths->leaks_by_key, (void *)key, leak);
	g_ptr_array_add(paths->leaks, leak);
	return leak;
}

/*
 * Blame @path for the leaks in @report, but for those that need no failure. @path is NULL if no
 * call failed after all. Return whether it was blamed for any.
 */
bool paths_add_leaks(struct paths *paths, struct path *path, const struct report *report)
{
	unsigned int nr_before = paths->leaks->len;
	bool blamed = false;

	for (unsigned int i = 0; i < report->rows->len; i++) {
		const struct row *row = report->rows->pdata[i];

		for (unsigned int n = 0; n < row->sites->len; n++) {
			struct site *site = row->sites->pdata[n];
			const char *key = key_of(row, site);
			struct path_leak *leak = g_hash_table_lookup(paths->leaks_by_key, key);

			if (g_hash_table_contains(paths->unblamed, key))
				continue;
			leak = leak ?: new_leak(paths, key, row, report);
			if (leak->report.dump.sites == report->dump.sites) {
				g_ptr_array_add(leak->report.sites, site);
				add_amount(&leak->report.held, site->live);
			} else if (!leak->paths->len) {
				continue;
			}
			if (path && !g_ptr_array_find(leak->paths, path, NULL))
				g_ptr_array_add(leak->paths, path);
			blamed = path;
		}
	}
	for (unsigned int i = nr_before; i < paths->leaks->len; i++) {
		struct report *its = &((struct path_leak *)paths->leaks->pdata[i])->report;

		its->rows = rows_of(&its->dump, its->sites);
	}
	return blamed;
}

static void merge_leaks(struct report *whole, const GPtrArray *leaks)
{
	whole->sites = g_ptr_array_copy(whole->sites, NULL, NULL);
	for (unsigned int i = 0; i < leaks->len; i++) {
		const struct report *its = &((struct path_leak *)leaks->pdata[i])->report;

		for (unsigned int n = 0; n < its->sites->len; n++) {
			struct site *site = its->sites->pdata[n];

			g_ptr_array_add(whole->sites, site);
			add_amount(&whole->held, site->live);
			if (!strcmp(site->class, "direct"))
				add_amount(&whole->direct, site->live);
		}
	}
	whole->rows = rows_of(&whole->dump, whole->sites);
}

static unsigned int nr_harmful(const struct paths *paths)
{
	return paths->counts[PATH_WARNED] + paths->counts[PATH_CRASHED] + paths->counts[PATH_HUNG];
}

static const char *why_unsure(const struct paths *paths)
{
	if (paths->all->len < paths->planned)
		return options.journal ? "some error paths were not tried; reboot, and run this again" :
			"some error paths were not tried; reboot, and run this with --journal to get past such a path";
	if (paths->counts[PATH_INCONCLUSIVE] || paths->counts[PATH_IN_USE] || nr_harmful(paths) ||
	    paths->whole.incidents)
		return "some error paths got no verdict; try each with its --fail";
	if (options.fail && paths->counts[PATH_NOT_REACHED])
		return "the call was not reached; use the build, the parameters and the command of the run that named it";
	if (paths->calls.unlisted)
		return "the driver calls from more sites than the watcher can list; give a shorter command";
	return NULL;
}

/* @incidents are those of the whole run, and may be NULL. */
void paths_conclude(struct paths *paths, const struct incidents *incidents)
{
	struct report *whole = &paths->whole;
	const char *doubt;

	for (unsigned int i = 0; i < paths->all->len; i++)
		paths->counts[((struct path *)paths->all->pdata[i])->result]++;
	*whole = paths->plain;
	whole->doubts = g_ptr_array_copy(whole->doubts, NULL, NULL);
	whole->incidents = incidents;
	merge_leaks(whole, paths->leaks);
	doubt = why_unsure(paths);
	if (doubt)
		report_overrule(whole, doubt);
	if (paths->plain.verdict == LEAKS || paths->leaks->len || paths->counts[PATH_PINNED])
		whole->verdict = LEAKS;
}

int paths_status(const struct paths *paths)
{
	return nr_harmful(paths) ? EXIT_INCIDENT : report_status(&paths->whole);
}
