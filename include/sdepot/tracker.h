/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For modules that keep a ledger on others' behalf, as sdepot_watch.ko does. They see
 * every free in the kernel, so nothing here complains of an unknown key. A key is any
 * value but 0. No call here sleeps or allocates, and the ledger must be a real one.
 */
#ifndef _SDEPOT_TRACKER_H
#define _SDEPOT_TRACKER_H

#include <sdepot/ledger.h>

struct dentry;
struct seq_file;

/**
 * struct sdepot_origin - What a tracker makes of a stack.
 * @class: An &enum sdepot_class.
 * @allocator: An index into &sdepot_tracker.allocators.
 * @skip: Innermost frames that belong to allocators or to tracing.
 */
struct sdepot_origin {
	u8 class;
	u8 allocator;
	u8 skip;
};

/**
 * struct sdepot_tracker - A tracker's part in reports. Both calls may sleep.
 * @allocators: Names of one word each. The first is for an unknown stack.
 * @classify: Judge a stack by its text from sdepot_snprint(), which it may change. It is
 *	called when a report first needs the answer, and never by an allocation.
 * @show_stats: Add ``key: integer`` lines to the ledger's own.
 */
struct sdepot_tracker {
	const char * const *allocators;
	struct sdepot_origin (*classify)(const struct sdepot_tracker *tracker, char *text);
	void (*show_stats)(const struct sdepot_tracker *tracker, struct seq_file *seq);
};

/**
 * typedef sdepot_stack_fn - Gets a stack from sdepot_with_stack(), with preemption off.
 * @data: As given.
 * @frames: Good until it returns.
 * @nr: Up to one more than %SDEPOT_MAX_FRAMES, so that a save can count the cut.
 */
typedef void (*sdepot_stack_fn)(void *data, const unsigned long *frames, unsigned int nr);

bool sdepot_with_stack(unsigned int skip, sdepot_stack_fn fn, void *data);
struct dentry *sdepot_debugfs_dir(struct sdepot *depot);

void sdepot_ledger_add(struct sdepot_ledger *ledger, unsigned long key, size_t size,
		       const unsigned long *frames, unsigned int nr);
void sdepot_ledger_note(struct sdepot_ledger *ledger, unsigned long key);
ssize_t sdepot_ledger_adjust(struct sdepot_ledger *ledger, unsigned long key, ssize_t delta);
bool sdepot_ledger_remove(struct sdepot_ledger *ledger, unsigned long key);

#endif /* _SDEPOT_TRACKER_H */
