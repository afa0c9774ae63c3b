// SPDX-License-Identifier: GPL-2.0
/*
 * A site is a call by the driver, known by a hash of the offsets of its innermost frames in the
 * driver. That stays the same from load to load, and tells the callers of a helper apart.
 *
 * One call can reach several functions that can fail. The first of them marks the start of each
 * call from that site, and all fail until it comes again.
 */
#include <linux/debugfs.h>
#include <linux/jhash.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "calls.h"
#include "events.h"
#include "origin.h"

#define SITE_FRAMES	4
#define MAX_SITES	4096
#define MAX_FAILURES	64	/* for one call, in case the kernel retries without end */

struct site {
	u32 hash;		/* 0 while the place is free */
	u32 first_path;		/* a hash of the frames beneath the driver's */
	sdepot_id_t stack;	/* from the function that the driver called */
	u32 calls;
};

struct calls {
	raw_spinlock_t lock;
	struct fail_request request;
	const struct task_struct *victim;	/* whose call is failing */
	unsigned int failed, nr, unlisted;
	u16 in_order[MAX_SITES];
	struct site sites[2 * MAX_SITES];
};

static struct calls *calls_of(const struct watch *watch)
{
	/* Pairs with calls_arm(). */
	return smp_load_acquire(&watch->calls);
}

/* Under rcu_read_lock_sched(). A driver's exit has no error paths to speak of. */
bool calls_are_wanted(const struct watch *watch)
{
	const struct calls *calls = calls_of(watch);

	return calls && READ_ONCE(calls->request.mode) && may_be_inside(watch) &&
	       !watch_is_going(watch) && !is_bystander(watch);
}

static u32 hash_of_site(const struct watch *watch, const unsigned long *frames, unsigned int nr)
{
	const struct member *member;
	unsigned int i, found = 0;
	u32 hash = 0;

	for (i = 0; i < nr && found < SITE_FRAMES; i++) {
		for_each_watched(member, watch) {
			bool in_init = in_text(&member->init_text, frames[i]);

			if (!member_owns(member, frames[i]))
				continue;
			hash = jhash_3words(frames[i] - (in_init ? member->init_text : member->text).start,
					    in_init, member - watch->members, hash);
			found++;
		}
	}
	return hash ?: 1;
}

static struct site *find_or_add(struct calls *calls, u32 hash)
{
	u32 at = hash % ARRAY_SIZE(calls->sites);

	while (calls->sites[at].hash && calls->sites[at].hash != hash)
		at = (at + 1) % ARRAY_SIZE(calls->sites);
	if (!calls->sites[at].hash) {
		if (calls->nr == MAX_SITES) {
			calls->unlisted++;
			return NULL;
		}
		calls->sites[at].hash = hash;
		calls->in_order[calls->nr++] = at;
	}
	return &calls->sites[at];
}

/* A function that can fail is about to run, on this stack. Return whether it is to fail. */
bool calls_meet(struct watch *watch, unsigned long *frames, unsigned int nr)
{
	unsigned int depth = depth_of_driver(watch, frames, nr);
	struct calls *calls = calls_of(watch);
	unsigned long flags;
	struct site *site;
	bool fails = false;
	u32 path;

	if (!depth)
		return false;
	path = jhash(frames + 1, (depth - 1) * sizeof(*frames), 0);
	raw_spin_lock_irqsave(&calls->lock, flags);
	site = find_or_add(calls, hash_of_site(watch, frames + depth, nr - depth));
	if (site && !site->calls) {
		site->first_path = path;
		site->stack = sdepot_save(watch->depot, frames + depth - 1,
					  nr - depth + 1, GFP_NOWAIT);
	}
	if (site && path == site->first_path)
		site->calls++;
	if (site && calls->request.mode == FAIL_ONE && site->hash == calls->request.site &&
	    site->calls == calls->request.nth && calls->failed < MAX_FAILURES) {
		calls->victim = calls->victim ?: current;
		fails = calls->victim == current;
		calls->failed += fails;
	}
	raw_spin_unlock_irqrestore(&calls->lock, flags);
	return fails;
}

unsigned int calls_failed(const struct watch *watch)
{
	const struct calls *calls = calls_of(watch);

	/* Only a statistic. */
	return calls ? data_race(calls->failed) : 0;
}

static int calls_show(struct seq_file *seq, void *unused)
{
	const struct watch *watch = seq->private;
	struct calls *calls = calls_of(watch);
	char *text = kvmalloc(SDEPOT_MAX_TEXT, GFP_KERNEL);
	unsigned int i;

	if (!text)
		return -ENOMEM;
	/* Only a statistic. */
	seq_printf(seq, "unlisted: %u\n", data_race(calls->unlisted));
	/* A site that is added meanwhile may be left out. */
	for (i = 0; i < data_race(calls->nr) && !seq_has_overflowed(seq); i++) {
		struct site site;

		raw_spin_lock_irq(&calls->lock);
		site = calls->sites[calls->in_order[i]];
		raw_spin_unlock_irq(&calls->lock);
		sdepot_snprint(watch->depot, site.stack, text, SDEPOT_MAX_TEXT);
		seq_printf(seq, "\ncall %08x %u\n%s", site.hash, site.calls, text);
	}
	kvfree(text);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(calls);

/* Sites are listed and counted afresh from here on. The watch frees them, with vfree(). */
int calls_arm(struct watch *watch, struct fail_request request)
{
	struct calls *calls = watch->calls;

	if (!calls) {
		calls = vzalloc(sizeof(*calls));
		if (!calls)
			return -ENOMEM;
		/* The command has allocated it, but no watch must take it for the command's leak. */
		event_free_vmalloc(calls);
		raw_spin_lock_init(&calls->lock);
		/* Pairs with calls_of(). */
		smp_store_release(&watch->calls, calls);
		debugfs_create_file("calls", 0400, sdepot_debugfs_dir(watch->depot),
				    watch, &calls_fops);
	}
	raw_spin_lock_irq(&calls->lock);
	while (calls->nr)
		calls->sites[calls->in_order[--calls->nr]] = (struct site){};
	calls->victim = NULL;
	calls->failed = 0;
	calls->unlisted = 0;
	calls->request.site = request.site;
	calls->request.nth = request.nth;
	WRITE_ONCE(calls->request.mode, request.mode);
	raw_spin_unlock_irq(&calls->lock);
	return 0;
}

/* In any context. What was listed stays. */
void calls_disarm(struct watch *watch)
{
	struct calls *calls = calls_of(watch);

	if (calls)
		WRITE_ONCE(calls->request.mode, FAIL_OFF);
}
