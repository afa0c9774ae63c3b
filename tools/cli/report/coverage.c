// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/text.h"
#include "report/allocators.h"
#include "report/coverage.h"
#include "system/branches.h"
#include "system/symbols.h"

#define MAX_JUMPS 3	/* from one function of the driver to another, on the way to an allocator */

struct covered {
	struct coverage *coverage;
	struct branches *branches;
	GHashTable *calls;	/* struct branch -> struct allocating_call */
};

struct coverage *coverage_new(void)
{
	struct coverage *coverage = g_new0(struct coverage, 1);

	coverage->calls = g_ptr_array_new();
	coverage->modules = g_hash_table_new(NULL, NULL);
	return coverage;
}

/* Return false if there is no file of it to read. A module that was added before is skipped. */
bool coverage_add_module(struct coverage *coverage, const char *name)
{
	const struct text_map *map = text_map_of(name);
	struct covered covered = { coverage };

	if (g_hash_table_contains(coverage->modules, module_named(name)))
		return true;
	covered.branches = map ? branches_read(map) : NULL;
	if (!covered.branches)
		return false;
	covered.calls = g_hash_table_new(NULL, NULL);
	for (unsigned int i = 0; i < covered.branches->all->len; i++) {
		struct branch *branch = &g_array_index(covered.branches->all, struct branch, i);
		struct allocating_call *call;

		if (!branch->callee || !allocators_behind(branch->callee))
			continue;
		call = g_new0(struct allocating_call, 1);
		call->frame = frame_returning_to(map, branch->end);
		call->callee = interned(branch->callee);
		g_ptr_array_add(coverage->calls, call);
		g_hash_table_insert(covered.calls, branch, call);
	}
	g_hash_table_insert(coverage->modules, module_named(name), g_memdup2(&covered, sizeof(covered)));
	return true;
}

static struct allocating_call *call_of(struct covered *covered, const struct branch *branch)
{
	return g_hash_table_lookup(covered->calls, branch);
}

static void mark(struct covered *covered, struct allocating_call *call)
{
	covered->coverage->nr_ran += !call->ran;
	call->ran = true;
}

/* @inner is the frame that the driver's led to, or NULL if the dump left out only allocators. */
static bool could_make(const char *callee, const struct site *site, const struct frame *inner)
{
	const char *allocators = allocators_behind(callee);

	if (!inner)
		return strstr(allocators, site->allocator);
	return !*allocators || !strcmp(inner->function->name, callee);
}

/* The function at @entry is on no stack, so it jumped away. Mark the jumps that fit @site. */
static void mark_tail_calls(struct covered *covered, uint64_t entry, const struct site *site,
			    const struct frame *inner, int jumps_left)
{
	const struct branches *branches = covered->branches;
	uint64_t last;

	if (entry == NOT_TEXT || !is_near_entry(branches, entry))
		return;
	last = function_end(branches, entry);
	for (uint64_t end = entry + 1; end <= last; end++) {
		const struct branch *branch = branch_ending_at(branches, end);
		struct allocating_call *call = call_of(covered, branch);
		uint64_t target = inner_target(branches, end, true);

		if (call && branch->is_jump && could_make(branch->callee, site, inner))
			mark(covered, call);
		else if (jumps_left && (target < entry || target >= last))
			mark_tail_calls(covered, target, site, inner, jumps_left - 1);
	}
}

static void mark_frame(struct covered *covered, const struct site *site, const struct frame *frame,
		       const struct frame *inner)
{
	g_autoptr(GArray) addresses = addresses_of(covered->branches->map, frame);

	/* The file is of another build. */
	covered->coverage->may_be_more |= !addresses->len && frame->size;
	for (unsigned int i = 0; i < addresses->len; i++) {
		uint64_t end = g_array_index(addresses, uint64_t, i);
		struct allocating_call *call = call_of(covered, branch_ending_at(covered->branches, end));
		uint64_t called = inner_target(covered->branches, end, false);

		/* The watcher puts a callback that jumped away back as a frame at its entry. */
		if (call)
			mark(covered, call);
		else if (!inner || inner->function->module != frame->function->module)
			mark_tail_calls(covered, called == NOT_TEXT ? end - 1 : called, site, inner, MAX_JUMPS);
	}
}

/* Count the calls behind every site, whether or not its memory is still live. */
void coverage_add_dump(struct coverage *coverage, const struct dump *dump)
{
	coverage->may_be_more |= dump_stat(dump, "reclaimed") || dump_stat(dump, "dropped") ||
				 dump_stat(dump, "names_lost");
	for (unsigned int i = 0; i < dump->sites->len; i++) {
		const struct site *site = dump->sites->pdata[i];

		for (unsigned int n = 0; n < site->nr_frames && site->finding.sort != SORT_REGISTERED; n++) {
			struct covered *covered =
				g_hash_table_lookup(coverage->modules, site->frames[n]->function->module);

			if (covered)
				mark_frame(covered, site, site->frames[n], n ? site->frames[n - 1] : NULL);
		}
	}
}
