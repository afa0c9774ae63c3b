// SPDX-License-Identifier: GPL-2.0
/*
 * Unwinding is most of what an event costs, so it is done only where the stack can matter:
 * inside a call into a watched module, or for a watch that records everything.
 */
#include "events.h"
#include "frames.h"
#include "references/counted.h"
#include "tail_calls.h"

/* Someone else has been given the address of a live entry, so its free went unseen. */
static void drop_stale_entry(struct watch *watch, unsigned long key)
{
	if (unlikely(live_remove(watch, key)))
		atomic_long_inc(&watch->missed);
}

/* @key has been allocated for someone whom no watch records. */
void event_reuse(unsigned long key)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		drop_stale_entry(watch, key);
	rcu_read_unlock_sched_notrace();
}

/* Return the id of the stack that the recalling watch got, if it is the driver's as it was unwound. */
static sdepot_id_t record(void *data, unsigned long *frames, unsigned int nr)
{
	const unsigned long *end = frames + nr;
	sdepot_id_t id = 0;
	const struct allocation *new = data;
	struct watch *watch;

	nr = stack_without_hooks(&frames, nr, new->call);
	for_each_active_watch(watch) {
		union stack_tag tag = {};
		sdepot_id_t saved;

		if (new->may_repeat && watch_has(watch, new->key))
			continue;
		tag.allocator = new->allocator;
		tag.depth = depth_of_driver(watch, frames, nr);
		if (tag.depth) {
			tag.is_bystander = is_bystander(watch);
		} else if (!watch->whole_kernel) {
			if (!READ_ONCE(watch->records_all)) {
				drop_stale_entry(watch, new->key);
				continue;
			}
			tag.party = in_command(watch) ? BY_COMMAND : BY_OTHERS;
		}
		if (new->allocator == PAGES && !test_bit(key_order(new->key), &watch->page_orders))
			set_bit(key_order(new->key), &watch->page_orders);
		frames[0] = sdepot_tag_frame(tag.value, tag.party != BY_DRIVER);
		saved = live_add(watch, new->key, new->size, frames, nr);
		if (watch == new->recalling && tag.depth && frames + nr == end)
			id = saved;
	}
	return id;
}

static void record_afresh(void *data, unsigned long *frames, unsigned int nr)
{
	record(data, frames, nr);
}

/*
 * Return the only watch, if its entry follows from the return addresses alone. That holds for
 * a new slab object in a single call into the driver: no other hook can hide a tail call.
 */
static __always_inline struct watch *watch_that_may_recall(const struct allocation *new)
{
	struct watch *watch = list_first_or_null_rcu(&watch_active, struct watch, active);
	struct llist_node *link = current_return_hooks();

	if (!watch || READ_ONCE(watch->active.next) != &watch_active || !link || link->next ||
	    new->allocator != SLAB || new->call || watch_is_of_device(watch) ||
	    may_be_inside_unhooked(watch) || sdepot_ledger_is_observed(watch->ledger) ||
	    (may_be_live(new->key) && watch_has(watch, new->key)))
		return NULL;
	return watch;
}

/* Return whether the stack could be seen. */
static __always_inline bool record_here(struct allocation *new)
{
	struct watch *watch = watch_that_may_recall(new);
	s64 id;

	if (!watch)
		return sdepot_with_stack(0, record_afresh, new);
	new->recalling = watch;
	id = sdepot_recall_stack(watch->depot, record, new);
	if (id > 0) {
		live_count_key(new->key, 1);
		sdepot_ledger_add_new(watch->ledger, new->key, new->size, id);
	}
	return id >= 0;
}

/* With no stack, nobody can tell whose the event was. */
static noinline void count_missed_by_all(void)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		atomic_long_inc(&watch->missed);
	rcu_read_unlock_sched_notrace();
}

/* The members come one by one, so that a hook needs no stack frame until it gets here. */
void __event_alloc(unsigned long key, size_t size, enum allocator allocator, bool may_repeat,
		   const struct open_call *call)
{
	struct allocation new = { key, size, allocator, may_repeat, call };

	rcu_read_lock_sched_notrace();
	if (unlikely(!record_here(&new)))
		count_missed_by_all();
	rcu_read_unlock_sched_notrace();
}

typedef void (*driver_fn)(struct watch *watch, unsigned long key);

struct for_drivers {
	driver_fn fn;
	unsigned long key;
};

static void visit_drivers(void *data, unsigned long *frames, unsigned int nr)
{
	const struct for_drivers *job = data;
	struct watch *watch;

	nr = tail_calls_restore(frames, nr);
	for_each_active_watch(watch)
		if (watch->whole_kernel || depth_of_driver(watch, frames, nr))
			job->fn(watch, job->key);
}

static void count_missed(struct watch *watch, unsigned long unused)
{
	atomic_long_inc(&watch->missed);
}

/* Call @fn for each watch that the current stack belongs to. */
static void on_drivers_here(driver_fn fn, unsigned long key)
{
	struct for_drivers job = { fn, key };

	if (unlikely(!sdepot_with_stack(0, visit_drivers, &job)))
		count_missed_by_all();
}

/* An allocator is about to run, and its result will not be seen. */
void event_missed(void)
{
	on_drivers_here(count_missed, 0);
}

static __always_inline void remove(struct watch *watch, unsigned long key)
{
	if (live_remove(watch, key) && watch->command && key_kind(key) == KEY_SLAB)
		sdepot_ledger_remove(watch->ledger, make_key(KEY_HANDED, key_address(key)));
	if (unlikely(watch->references) && key_kind(key) <= KEY_VMALLOC)
		counted_forget(watch, key_address(key));
}

/* The caller has done its part to free a slab object that others may have come to share. */
void event_free_if_driver(const void *addr)
{
	on_drivers_here(remove, key_of(KEY_SLAB, addr));
}

void __event_free(unsigned long key)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		remove(watch, key);
	rcu_read_unlock_sched_notrace();
}

/* A block that was split comes back in parts, and stays one allocation until the last. */
static void free_part(struct watch *watch, unsigned long pfn, unsigned int order,
		      unsigned int block_order)
{
	unsigned long first = round_down(pfn, BIT(block_order)), i;
	struct sdepot_ledger *ledger = watch->ledger;

	for (i = 0; i < BIT(order); i++)
		sdepot_ledger_note(ledger, hole_key(pfn + i, block_order), 0);
	if (sdepot_ledger_adjust(ledger, block_key(first, block_order), -(PAGE_SIZE << order)))
		return;
	live_remove(watch, block_key(first, block_order));
	for (i = 0; i < BIT(block_order); i++)
		sdepot_ledger_remove(ledger, hole_key(first + i, block_order));
}

static void free_block(struct watch *watch, unsigned long pfn, unsigned int order)
{
	unsigned long orders = READ_ONCE(watch->page_orders);
	unsigned int outer = order + 1;

	if (orders & BIT(order) && live_remove(watch, block_key(pfn, order)))
		return;
	for_each_set_bit_from(outer, &orders, BITS_PER_LONG) {
		unsigned long key = block_key(round_down(pfn, BIT(outer)), outer);

		/* A part can be handed out and freed again, which must not count twice. */
		if (watch_has(watch, key) && !watch_has(watch, hole_key(pfn, outer))) {
			free_part(watch, pfn, order, outer);
			return;
		}
	}
}

void __event_free_pages(unsigned long pfn, unsigned int order)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		free_block(watch, pfn, order);
	rcu_read_unlock_sched_notrace();
}

bool event_is_tracked(unsigned long key)
{
	struct watch *watch;
	bool any = false;

	if (!may_be_live(key))
		return false;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		any |= watch_has(watch, key);
	rcu_read_unlock_sched_notrace();
	return any;
}

/* 0 unless a watch has it. */
size_t event_size_of(unsigned long key)
{
	struct watch *watch;
	ssize_t size = 0;

	if (!may_be_live(key))
		return 0;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		size = max(size, sdepot_ledger_adjust(watch->ledger, key, 0));
	rcu_read_unlock_sched_notrace();
	return size;
}

void event_resize(unsigned long key, size_t size)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		ssize_t old = sdepot_ledger_adjust(watch->ledger, key, 0);

		if (old >= 0)
			sdepot_ledger_adjust(watch->ledger, key, size - old);
	}
	rcu_read_unlock_sched_notrace();
}
