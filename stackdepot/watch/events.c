// SPDX-License-Identifier: GPL-2.0
/*
 * Unwinding is most of what an event costs, so it is done only where the stack can matter:
 * inside a call into a watched module, or for a watch that records everything.
 */
#include <linux/slab.h>

#include "events.h"
#include "tail_calls.h"

#define MAX_ANCESTORS 32

static __always_inline bool needs_every_stack(const struct watch *watch)
{
	const struct module *mod = READ_ONCE(watch->mod);

	return READ_ONCE(watch->records_all) || READ_ONCE(watch->unwinds_all) ||
	       test_bit((unsigned int)current->pid % WATCH_TASK_BITS, watch->tasks_inside) ||
	       (mod && READ_ONCE(mod->state) == MODULE_STATE_GOING);
}

static __always_inline bool may_be_recorded(void)
{
	const struct open_call *call = innermost_open_call();
	const struct watch *watch;

	if (unlikely(call) && call->kind != CALL_OTHER)
		return call->kind != CALL_ENCLOSES;
	for_each_active_watch(watch)
		if (unlikely(needs_every_stack(watch)))
			return true;
	/* A call into a module gets no return hook in an NMI. */
	return unlikely(call) || unlikely(in_nmi());
}

/* Whether any watch might record an allocation that is made here and now. */
bool event_may_be_recorded(void)
{
	bool may;

	rcu_read_lock_sched_notrace();
	may = may_be_recorded();
	rcu_read_unlock_sched_notrace();
	return may;
}

/* The place of the module's innermost frame, or 0. The first frame is always our own. */
static unsigned int depth_of_driver(const struct watch *watch, const unsigned long *frames,
				    unsigned int nr)
{
	unsigned int i;

	for (i = 1; i < min(nr, SDEPOT_MAX_FRAMES + 0U); i++)
		if (watch_owns(watch, frames[i]))
			return i;
	return 0;
}

static bool any_watch_owns(unsigned long ip)
{
	const struct watch *watch;

	for_each_active_watch(watch)
		if (watch_owns(watch, ip))
			return true;
	return false;
}

/*
 * Return how many frames of our hooks to drop. One stays, as room for the tag. After a return
 * hook, the function that has returned takes the place of the trampoline.
 */
static unsigned int drop_hooks(unsigned long *frames, unsigned int nr, const struct open_call *call)
{
	const struct sdepot_range ours = module_region(THIS_MODULE, 0);
	unsigned int i;

	for (i = 2; call && i < nr; i++) {
		if (frames[i] == call->returns_to || any_watch_owns(frames[i])) {
			frames[i - 1] = call->function;
			return i - 2;
		}
	}
	for (i = 1; i < nr && range_has(ours, frames[i]); i++)
		;
	return i - 1;
}

static bool in_command(const struct watch *watch)
{
	const struct task_struct *task = current;
	int i;

	for (i = 0; i < MAX_ANCESTORS && in_task() && task->pid; i++) {
		if (task->tgid == watch->command)
			return true;
		task = rcu_dereference_sched(task->real_parent);
	}
	return false;
}

/* Someone else has been given the address of a live entry, so its free went unseen. */
static __always_inline void drop_stale_entry(struct watch *watch, const struct allocation *new)
{
	if (!new->may_repeat && unlikely(sdepot_ledger_remove(watch->ledger, new->key)))
		atomic_long_inc(&watch->missed);
}

static void record(void *data, unsigned long *frames, unsigned int nr)
{
	const struct allocation *new = data;
	unsigned int dropped;
	struct watch *watch;

	nr = tail_calls_restore(frames, nr);
	dropped = drop_hooks(frames, nr, new->call);
	frames += dropped;
	nr -= dropped;

	for_each_active_watch(watch) {
		union stack_tag tag = {};

		if (new->may_repeat && watch_has(watch, new->key))
			continue;
		tag.allocator = new->allocator;
		tag.depth = depth_of_driver(watch, frames, nr);
		if (!tag.depth && !watch->whole_kernel) {
			if (!READ_ONCE(watch->records_all)) {
				drop_stale_entry(watch, new);
				continue;
			}
			tag.party = in_command(watch) ? BY_COMMAND : BY_OTHERS;
		}
		if (new->allocator == PAGES && !test_bit(key_order(new->key), &watch->page_orders))
			set_bit(key_order(new->key), &watch->page_orders);
		frames[0] = sdepot_tag_frame(tag.value, tag.party != BY_DRIVER);
		sdepot_ledger_add(watch->ledger, new->key, new->size, frames, nr);
	}
}

void event_alloc(const struct allocation *new)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	if (likely(!may_be_recorded())) {
		for_each_active_watch(watch)
			drop_stale_entry(watch, new);
	} else if (unlikely(!sdepot_with_stack(0, record, (void *)new))) {
		for_each_active_watch(watch)
			atomic_long_inc(&watch->missed);
	}
	rcu_read_unlock_sched_notrace();
}

void event_alloc_pages(const struct page *page, unsigned int order, const struct open_call *call)
{
	event_alloc(&(struct allocation){ block_key(page_to_pfn(page), order), PAGE_SIZE << order,
					  PAGES, .call = call });
}

/* Call @fn for each watch that the current stack belongs to. */
struct for_drivers {
	void (*fn)(struct watch *watch, unsigned long key);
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

/* An allocator is about to run, and its result will not be seen. */
void event_missed(void)
{
	sdepot_with_stack(0, visit_drivers, &(struct for_drivers){ count_missed });
}

static __always_inline void remove(struct watch *watch, unsigned long key)
{
	if (sdepot_ledger_remove(watch->ledger, key) && watch->command && key_kind(key) == KEY_SLAB)
		sdepot_ledger_remove(watch->ledger, make_key(KEY_HANDED, key_address(key)));
}

/* The caller has done its part to free a slab object that others may have come to share. */
void event_free_if_driver(const void *addr)
{
	sdepot_with_stack(0, visit_drivers, &(struct for_drivers){ remove, key_of(KEY_SLAB, addr) });
}

void event_free(unsigned long key)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		remove(watch, key);
	rcu_read_unlock_sched_notrace();
}

void event_free_slab(const void *addr)
{
	if (!ZERO_OR_NULL_PTR(addr))
		event_free(key_of(KEY_SLAB, addr));
}

void event_free_vmalloc(const void *addr)
{
	event_free(key_of(KEY_VMALLOC, addr));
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
	sdepot_ledger_remove(ledger, block_key(first, block_order));
	for (i = 0; i < BIT(block_order); i++)
		sdepot_ledger_remove(ledger, hole_key(first + i, block_order));
}

static void free_block(struct watch *watch, unsigned long pfn, unsigned int order)
{
	unsigned long orders = READ_ONCE(watch->page_orders);
	unsigned int outer = order + 1;

	if (orders & BIT(order) && sdepot_ledger_remove(watch->ledger, block_key(pfn, order)))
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

void event_free_pages(const struct page *page, unsigned int order)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		free_block(watch, page_to_pfn(page), order);
	rcu_read_unlock_sched_notrace();
}

bool event_is_tracked(unsigned long key)
{
	struct watch *watch;
	bool any = false;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		any |= watch_has(watch, key);
	rcu_read_unlock_sched_notrace();
	return any;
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
