/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For modules that keep a ledger on others' behalf, as sdepot_watch.ko does. They see
 * every free in the kernel, so nothing here complains of an unknown key. A key is any
 * value but 0 and ~0. A depot or ledger that is passed here must be a real one.
 */
#ifndef _SDEPOT_TRACKER_H
#define _SDEPOT_TRACKER_H

#include <sdepot/ledger.h>

struct dentry;
struct module;
struct seq_file;

/* One frame more than a depot stores, so that a save can count the cut. */
#define SDEPOT_STACK_ROOM (SDEPOT_MAX_FRAMES + 1U)

/* Values that no code can have, and that are too large for a label of the tracer. */
#define SDEPOT_TAG_BASE		0x5d7a0000UL
#define SDEPOT_TAG_HIDDEN	0x10000UL

/**
 * sdepot_tag_frame() - A first frame that holds what a tracker knew when it saved the stack.
 * @value: Any. The frame's text is ``(tag 0xVALUE)``.
 * @hidden: The text is ``(hidden 0xVALUE)``. Reports take the stack for nested without a
 *	call to &sdepot_tracker.classify, except in an entry that has a finding.
 *
 * Return: The frame.
 */
static inline unsigned long sdepot_tag_frame(u16 value, bool hidden)
{
	return SDEPOT_TAG_BASE | (hidden ? SDEPOT_TAG_HIDDEN : 0) | value;
}

static inline u16 sdepot_tag_value(unsigned long frame)
{
	return frame;
}

static inline bool sdepot_is_tag(unsigned long frame)
{
	return frame - SDEPOT_TAG_BASE < 2 * SDEPOT_TAG_HIDDEN;
}

/**
 * struct sdepot_entry_info - One entry of a ledger.
 * @size: In bytes, or a note's value.
 * @recorded: When it was added, by ktime_get_mono_fast_ns(); 0 for a note.
 * @site: Its stack, in the ledger's depot.
 */
struct sdepot_entry_info {
	size_t size;
	u64 recorded;
	sdepot_id_t site;
};

/**
 * struct sdepot_finding - What a tracker has found out about one entry, beyond its stack.
 * @class: An &enum sdepot_class, in place of the stack's, unless that is nested.
 * @related: Stacks that @note names, or 0. ``dump`` includes them.
 * @note: ``key=value`` words for the entry's row, with one space between.
 */
struct sdepot_finding {
	u32 class;
	sdepot_id_t related[2];
	char note[180];
};

/**
 * struct sdepot_origin - How a tracker classifies a stack.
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
 * struct sdepot_tracker - A tracker's part in reports. All calls may sleep.
 * @allocators: Names of one word each. The first is for an unknown stack.
 * @classify: Judge a stack by its text from sdepot_snprint(), which it may change. It is
 *	called when a report first needs the answer, and never by an allocation.
 * @show_stats: Add ``key: integer`` lines to the ledger's own.
 * @owner: Its module, which stays loaded while the ledger has an observer.
 * @examine: Optional. For a live entry, fill in a zeroed finding and return true, or return
 *	false. A report has a row for each different finding of a stack.
 */
struct sdepot_tracker {
	const char * const *allocators;
	struct sdepot_origin (*classify)(const struct sdepot_tracker *tracker, char *text);
	void (*show_stats)(const struct sdepot_tracker *tracker, struct seq_file *seq);
	struct module *owner;
	bool (*examine)(const struct sdepot_tracker *tracker, unsigned long key,
			const struct sdepot_entry_info *entry, struct sdepot_finding *finding);
};

/**
 * typedef sdepot_stack_fn - Gets a stack from sdepot_with_stack(), with preemption off.
 * @data: As given.
 * @frames: The callback may change them until it returns. They come
 *	with room for %SDEPOT_STACK_ROOM.
 * @nr: How many there are. A stack that fills the room was cut.
 */
typedef void (*sdepot_stack_fn)(void *data, unsigned long *frames, unsigned int nr);

/**
 * typedef sdepot_recall_fn - The same for sdepot_recall_stack().
 * @data: As given.
 * @frames: As for &sdepot_stack_fn.
 * @nr: As for &sdepot_stack_fn.
 *
 * Return: The id to remember, or 0.
 */
typedef sdepot_id_t (*sdepot_recall_fn)(void *data, unsigned long *frames, unsigned int nr);

/**
 * struct sdepot_change - What has just happened to one entry of a tracker's ledger.
 * @key: Names the entry.
 * @bytes: Its size; if it @stays, how much it grew.
 * @recorded: When it was added, by ktime_get_mono_fast_ns().
 * @site: Its stack, in the ledger's depot.
 * @stays: The entry was resized, and not added or removed.
 * @lost: The ledger had no room to add it.
 * @frames: Its stack if it is being added, else NULL.
 * @nr: Of @frames.
 */
struct sdepot_change {
	unsigned long key;
	ssize_t bytes;
	u64 recorded;
	sdepot_id_t site;
	bool stays;
	bool lost;
	const unsigned long *frames;
	unsigned int nr;
};

/**
 * struct sdepot_observer - Is notified of each change to a ledger.
 * @notify: Called in any context, under rcu_read_lock_sched().
 */
struct sdepot_observer {
	void (*notify)(const struct sdepot_change *change);
	/* private: */
	struct sdepot_ledger *ledger;
	struct module *module;
};

/**
 * typedef sdepot_mirror_fn - Is told of a driver's own entry, under rcu_read_lock_sched().
 * @ledger: The driver's.
 * @key: Names the entry in that.
 * @size: As it was recorded, or 0.
 * @added: It is being recorded, and not released.
 */
typedef void (*sdepot_mirror_fn)(const struct sdepot_ledger *ledger, unsigned long key, size_t size,
				 bool added);

void sdepot_set_mirror(sdepot_mirror_fn fn);

bool sdepot_with_stack(unsigned int skip, sdepot_stack_fn fn, void *data);
s64 sdepot_recall_stack(struct sdepot *depot, sdepot_recall_fn fn, void *data);
bool sdepot_with_interrupted_stack(struct pt_regs *regs, sdepot_stack_fn fn, void *data);
struct dentry *sdepot_debugfs_dir(struct sdepot *depot);
void sdepot_debugfs_add_stats(struct sdepot *depot, void (*show)(struct seq_file *seq));

int sdepot_observe(struct sdepot_observer *observer, const char *name);
void sdepot_unobserve(struct sdepot_observer *observer);
bool sdepot_ledger_is_observed(const struct sdepot_ledger *ledger);
struct sdepot_origin sdepot_observer_classify(struct sdepot_observer *observer, char *text);

sdepot_id_t sdepot_ledger_add(struct sdepot_ledger *ledger, unsigned long key, size_t size,
			      const unsigned long *frames, unsigned int nr);
void sdepot_ledger_add_new(struct sdepot_ledger *ledger, unsigned long key, size_t size,
			   sdepot_id_t id);
void sdepot_ledger_note(struct sdepot_ledger *ledger, unsigned long key, size_t value);
ssize_t sdepot_ledger_adjust(struct sdepot_ledger *ledger, unsigned long key, ssize_t delta);
bool sdepot_ledger_remove(struct sdepot_ledger *ledger, unsigned long key);
int sdepot_ledger_lookup(struct sdepot_ledger *ledger, unsigned long key,
			 struct sdepot_entry_info *info);
int sdepot_ledger_class(struct sdepot_ledger *ledger, unsigned long key);
void sdepot_ledger_for_each(struct sdepot_ledger *ledger,
			    void (*fn)(void *data, unsigned long key, size_t size), void *data);

#endif /* _SDEPOT_TRACKER_H */
