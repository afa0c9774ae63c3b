// SPDX-License-Identifier: GPL-2.0
/*
 * A conservative scan, as kmemleak makes. Every word of kernel memory is a root, unless it is
 * free or lies in a recorded object that has not been reached itself.
 *
 * The machine runs on meanwhile, so a pass can miss a pointer that moves. An object is lost
 * only if no pass has seen a pointer to it, and there is none on any stack or busy page while
 * all CPUs are stopped.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/kcsan-checks.h>
#include <linux/memory_hotplug.h>
#include <linux/stop_machine.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include "../peek.h"
#include "../slab/batches.h"
#include "pointers.h"
#include "owners.h"
#include "scan.h"
#include "stacks.h"

#define MAX_PASSES	12
#define QUIET_PASSES	2	/* in a row that find nothing new, before an object is lost */
#define STOPS		4	/* stop_machine() rounds after each repeated pass */

void __init scan_init(void)
{
	/* On arm64 we call vmalloc_to_page() on the vmemmap, which CONFIG_DEBUG_VIRTUAL forbids. */
	bool supported = IS_ENABLED(CONFIG_X86_64) ||
			 (IS_ENABLED(CONFIG_ARM64) && !IS_ENABLED(CONFIG_DEBUG_VIRTUAL) &&
			  !IS_ENABLED(CONFIG_KASAN_SW_TAGS) && !IS_ENABLED(CONFIG_KASAN_HW_TAGS));

	if (!supported || slab_init())
		pr_notice("the scan for lost memory will not run: %s\n",
			  !supported ? "it does not support this kind of kernel" :
			  __is_defined(SDEPOT_HAS_SHEAVES) ?
				       "the slab allocator's layout is not in /sys/kernel/btf/vmlinux" :
				       "the slab allocator's layout could not be found");
}

static void reach(struct scan *scan, struct object *object)
{
	if (object->reached)
		return;
	object->reached = true;
	object->next = scan->work;
	scan->work = object;
	scan->progress = true;
}

static void note_holder(struct scan *scan, unsigned long where, unsigned long value,
			struct object *target)
{
	enum hold hold = HOLD_STACK;
	unsigned int sharers;

	if (!scan->task) {
		hold = pointer_hold(&scan->memory, where, value, target);
		target->has_interior_pointer |= hold == HOLD_INTERIOR;
		sharers = scan->inspects ? pointer_owns_reference(where, value, target) : 0;
		if (sharers) {
			target->sharers = sharers;
			/*
			 * Count references only in the sweep of all pages, which sees each pointer
			 * once. A holder that was reached late needs another pass.
			 */
			target->references += !scan->reading && !scan->nr_busy;
			scan->recount |= !!scan->reading;
		}
	}
	if (hold > target->hold) {
		target->hold = hold;
		target->holder = scan->task ? scan->task->pid : where;
	}
}

static void follow(void *data, unsigned long where, unsigned long value, struct object *target)
{
	struct scan *scan = data;
	bool is_drivers = target->tag.depth;
	const struct object *owner;

	if (target->reached && !(is_drivers && scan->inspects))
		return;
	if (!scan->task) {
		owner = scan->reading ?: objects_find(&scan->objects, where);
		if (owner == target || (owner && !owner->reached) ||
		    pointer_is_bookkeeping(where, value, target) ||
		    slab_word_is_dead(&scan->memo, where) || memory_is_vacated(&scan->memory, where))
			return;
	} else if (pointer_on_stack_is_stale(scan->task, target)) {
		return;
	}
	if (is_drivers)
		note_holder(scan, where, value, target);
	reach(scan, target);
}

static void read_reached(struct scan *scan)
{
	while (scan->work) {
		struct object *object = scan->work;

		scan->work = object->next;
		scan->reading = object;
		scan->memo.slab = NULL;
		find_pointers_in(&scan->objects, &scan->memory, object, follow, scan);
	}
	scan->reading = NULL;
}

/* Return how many bytes were read. Preemption is off. */
static size_t read_page(struct scan *scan, unsigned long pfn)
{
	struct page *page = pfn_to_online_page(pfn);
	enum page_use use = page ? memory_use(page) : USE_NONE;
	u16 *state = memory_state(&scan->memory, pfn);
	unsigned long sum = 0;
	size_t size = 0;

	scan->memo.slab = NULL;
	if (use != USE_NONE)
		sum = find_pointers(&scan->objects, (struct sdepot_range){ (unsigned long)page, sizeof(*page) },
				       follow, scan);
	if (use == USE_KERNEL && !(*state & (PFN_SKIP | PFN_STALE))) {
		size = PAGE_SIZE;
		sum += find_pointers(&scan->objects,
					(struct sdepot_range){ (unsigned long)page_address(page), size }, follow,
					scan);
	}
	sum = hash_long(sum, 16) & PFN_CHECKSUM;
	if (scan->has_checksums && use != USE_NONE && sum != (*state & PFN_CHECKSUM))
		*state |= PFN_BUSY;
	*state = (*state & ~PFN_CHECKSUM) | sum;
	return size;
}

static void read_stack(void *data, const struct task_struct *task, struct sdepot_range part)
{
	struct scan *scan = data;

	/* The scan's own task sleeps while the machine is stopped, with pointers to every suspect. */
	if (task == scan->scanner)
		return;
	scan->task = task;
	find_pointers(&scan->objects, part, follow, scan);
	scan->task = NULL;
}

static bool is_cancelled(const struct scan *scan)
{
	return READ_ONCE(scan->objects.watch->state) != WATCH_SETTLING;
}

static void flag_stale(void *memory, unsigned long page)
{
	memory_flag(memory, (struct sdepot_range){ page, PAGE_SIZE }, PFN_STALE);
}

static int read_all(struct scan *scan)
{
	struct object *object;
	unsigned long pfn;

	objects_drop_freed(&scan->objects);
	for_each_object(object, &scan->objects)
		object->references = 0;
	memory_unflag_all(&scan->memory, PFN_STALE);
	stacks_flag(&scan->memory, &scan->memo);
	batches_visit(flag_stale, &scan->memory);
	memory_find_vacated(&scan->memory);
	scan->bytes = 0;
	for (pfn = scan->memory.first_pfn; pfn < scan->memory.end_pfn; pfn++) {
		preempt_disable();
		scan->bytes += read_page(scan, pfn);
		preempt_enable();
		if (pfn % 64)
			continue;
		cond_resched();
		if (is_cancelled(scan))
			return -ECANCELED;
	}
	stacks_visit_live_parts(read_stack, scan);
	read_reached(scan);
	scan->has_checksums = true;
	return 0;
}

static int read_while_stopped(void *data)
{
	struct scan *scan = data;
	size_t i;

	kcsan_disable_current();
	stacks_visit_live_parts(read_stack, scan);
	for (i = 0; i < scan->nr_busy; i++)
		read_page(scan, scan->busy[i]);
	kcsan_enable_current();
	return 0;
}

/* A driver's pointers move mostly within its own objects. */
static void flag_busy(void *memory, struct object *object, struct sdepot_range range, bool has_content)
{
	if (has_content)
		memory_flag(memory, range, PFN_BUSY);
}

/*
 * Flag the pages that the driver's @variables point to. The ledger lacks the objects that the
 * driver allocated before the watch began.
 */
static void flag_pointed_at(struct memory *memory, struct sdepot_range variables)
{
	unsigned long addr;

	for (addr = variables.start; range_has(variables, addr); addr += sizeof(long)) {
		unsigned long word = peek_word(addr);

		if ((long)word < 0)
			memory_flag(memory, (struct sdepot_range){ word, 1 }, PFN_BUSY);
		if (PAGE_ALIGNED(addr))
			cond_resched();
	}
}

static void flag_drivers_memory(struct scan *scan)
{
	const struct member *member;
	struct object *object;
	unsigned int i;

	for_each_watched(member, scan->objects.watch)
		for (i = 1; READ_ONCE(member->mod) && i < MODULE_REGIONS; i++)
			flag_pointed_at(&scan->memory, member->regions[i]);
	for_each_object(object, &scan->objects)
		if (object->reached && object->tag.party == BY_DRIVER &&
		    key_kind(object->key) == KEY_SLAB)
			object_visit_extents(&scan->objects, object, flag_busy, &scan->memory);
}

static void read_busy(struct scan *scan)
{
	unsigned long pfn = scan->memory.first_pfn;

	do {
		for (scan->nr_busy = 0; pfn < scan->memory.end_pfn && scan->nr_busy < SCAN_BATCH; pfn++)
			if (*memory_state(&scan->memory, pfn) & PFN_BUSY)
				scan->busy[scan->nr_busy++] = pfn;
		stop_machine(read_while_stopped, scan, NULL);
	} while (pfn < scan->memory.end_pfn && !is_cancelled(scan));
	scan->nr_busy = 0;
	read_reached(scan);
}

static bool is_stale(const struct scan *scan, const struct page *page)
{
	const u16 *state = page ? memory_state(&scan->memory, page_to_pfn(page)) : NULL;

	return state && *state & PFN_STALE;
}

/* A page table holds a page by its number. Stacks and batches are held by words that we skip. */
static bool is_held_without_pointer(const struct scan *scan, const struct object *object)
{
	unsigned long start = object_address(object), i;
	struct page *page = (struct page *)start;

	if (key_kind(object->key) == KEY_VMALLOC)
		return is_stale(scan, page_behind(start));
	if (key_kind(object->key) != KEY_PAGES)
		return false;
	if (is_stale(scan, page))
		return true;
	for (i = 0; i < BIT(key_order(object->key)); i++, page++)
		if (PageTable(page) || PageOffline(page) || PageHWPoison(page) ||
		    (page_count(page) && !PageSlab(compound_head(page)) &&
		     folio_mapped(page_folio(page))))
			return true;
	return false;
}

/* Whether the object was freed where no hook could see it. */
static bool is_free(struct scan *scan, const struct object *object)
{
	unsigned long start = object_address(object);

	scan->memo.slab = NULL;
	if (key_kind(object->key) == KEY_PAGES)
		return object->size == PAGE_SIZE << key_order(object->key) &&
		       !page_count((struct page *)start);
	return key_kind(object->key) == KEY_SLAB && slab_object_is_free(&scan->memo, start);
}

/* Return whether any object still seems lost. What cannot be lost becomes a root. */
static bool any_suspect(struct scan *scan)
{
	struct object *object;
	bool any = false;

	objects_drop_freed(&scan->objects);
	for_each_object(object, &scan->objects) {
		if (object->reached || object->ignored)
			continue;
		object->is_free = is_free(scan, object);
		if (object->is_free)
			object->ignored = true;
		else if (is_held_without_pointer(scan, object) || !scan->may_be_lost(scan, object))
			reach(scan, object);
	}
	read_reached(scan);
	for_each_object(object, &scan->objects)
		any |= !object->reached && !object->ignored;
	return any;
}

static void take_second_looks(struct scan *scan)
{
	int stop;

	flag_drivers_memory(scan);
	for (stop = 0; stop < STOPS && !is_cancelled(scan) && any_suspect(scan); stop++) {
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
		read_busy(scan);
	}
}

static int run(struct scan *scan)
{
	int err = read_all(scan), pass, quiet = 0;

	for (pass = 1; !err && quiet < QUIET_PASSES && (any_suspect(scan) || scan->recount); pass++) {
		/* Passes still find new pointers, so a suspect may only seem lost. */
		if (pass == MAX_PASSES)
			return -EAGAIN;
		scan->progress = false;
		scan->recount = false;
		err = read_all(scan);
		if (!err)
			take_second_looks(scan);
		quiet = scan->progress ? 0 : quiet + 1;
	}
	objects_drop_freed(&scan->objects);
	return err ?: is_cancelled(scan) ? -ECANCELED : 0;
}

/* Sleeps, for a time in proportion to the machine's memory. */
int scan_run(struct scan *scan)
{
	int err;

	if (!slab_is_known())
		return -EOPNOTSUPP;
	err = memory_open(&scan->memory);
	if (err)
		return err;
	memory_flag(&scan->memory, (struct sdepot_range){ (unsigned long)scan, sizeof(*scan) }, PFN_SKIP);
	memory_flag(&scan->memory, (struct sdepot_range){ (unsigned long)scan->objects.all,
		    scan->objects.nr * sizeof(struct object) }, PFN_SKIP);
	memory_flag(&scan->memory, (struct sdepot_range){ (unsigned long)scan->objects.extents,
		    scan->objects.extents_room * sizeof(struct extent) }, PFN_SKIP);
	scan->scanner = current;
	/* The scan races with everything, by design. */
	kcsan_disable_current();
	err = run(scan);
	kcsan_enable_current();
	return err;
}

/* Take the watch's live allocations, or return NULL. One scan at a time may exist. */
struct scan *scan_start(const struct watch *watch)
{
	u64 now = ktime_get_mono_fast_ns();
	struct scan *scan = vzalloc(sizeof(*scan));

	if (!scan)
		return NULL;
	scan->began = now;
	xa_init(&scan->memory.statics);
	xa_init(&scan->memory.vacated);
	if (objects_load(&scan->objects, watch, now)) {
		scan_free(scan);
		return NULL;
	}
	return scan;
}

void scan_free(struct scan *scan)
{
	memory_close(&scan->memory);
	objects_free(&scan->objects);
	memzero_explicit(scan, sizeof(*scan));
	vfree(scan);
}
