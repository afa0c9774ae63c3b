// SPDX-License-Identifier: GPL-2.0
/*
 * A timer, a work item or a list node is known by its shape: its neighbours point back to it.
 * A notifier has no such shape, and is known from its registration. Each that is found becomes an
 * entry of the ledger, and is logged at once, since the machine may not last.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "../live.h"
#include "../peek.h"
#include "../slab/slab.h"
#include "leftovers.h"
#include "words.h"

#define MAX_LEFTOVERS	64
#define MAX_STEPS	4096	/* along one list */
#define TIME_TO_TELL_MS	500	/* for the console and the command, before the memory goes */

struct leftover {
	struct list_head node;
	unsigned long key;
	sdepot_id_t allocated_at;
	char note[sizeof_field(struct sdepot_finding, note)];
};

struct search {
	struct member *member;
	struct slab_memo memo;
	struct sdepot_range where;
	sdepot_id_t allocated_at;	/* of @where, or 0 if that is the module's own data */
	unsigned int found;
	bool is_dangerous;		/* something could not be cancelled */
};

static bool is_code(const struct search *search, unsigned long addr)
{
	return member_owns(search->member, addr + 1);
}

static void report(struct search *search, const char *kind, unsigned long addr,
		   unsigned long callback, unsigned long holder)
{
	const union stack_tag tag = { .allocator = HANDLE, .depth = 1 };
	char object[PLACE_LEN], function[PLACE_LEN], held_by[PLACE_LEN];
	struct watch *watch = search->member->watch;
	unsigned long key = make_key(KEY_HANDLE, addr);
	unsigned long frames[] = { sdepot_tag_frame(tag.value, false), callback + 1 };
	struct leftover *new;

	if (search->found++ >= MAX_LEFTOVERS)
		return;
	name_place(object, addr);
	name_place(function, callback);
	name_place(held_by, holder);
	pr_crit("%s left a %s registered: object=%s callback=%s holder=%s\n", search->member->name, kind,
		object, function, held_by);
	if (!watch_has(watch, key))
		live_add(watch, key, 0, frames, 1 + !!callback);
	new = kmalloc(sizeof(*new), GFP_KERNEL);
	if (!new)
		return;
	new->key = key;
	new->allocated_at = search->allocated_at;
	scnprintf(new->note, sizeof(new->note), "evidence=registered by=driver kind=%s", kind);
	if (new->allocated_at)
		add_word(new->note, sizeof(new->note), " under=%u", new->allocated_at);
	add_word(new->note, sizeof(new->note), " object=%s holder=%s callback=%s", object, held_by,
		 function);
	mutex_lock(&watch->findings_lock);
	list_add(&new->node, &watch->leftovers);
	mutex_unlock(&watch->findings_lock);
}

static bool is_live(struct search *search, unsigned long addr)
{
	search->memo.slab = NULL;
	return !slab_is_known() || !slab_word_is_dead(&search->memo, addr);
}

static bool is_hashed(struct search *search, unsigned long node)
{
	struct hlist_node links;

	return peek(&links, node) && peek_word((unsigned long)links.pprev) == node &&
	       (unsigned long)links.pprev != node && is_live(search, (unsigned long)links.pprev) &&
	       (!links.next || peek_word((unsigned long)&links.next->pprev) == node);
}

static bool is_listed(struct search *search, unsigned long node)
{
	struct list_head links;

	return peek(&links, node) && (unsigned long)links.next != node &&
	       peek_word((unsigned long)&links.next->prev) == node &&
	       peek_word((unsigned long)&links.prev->next) == node &&
	       is_live(search, (unsigned long)links.next) && is_live(search, (unsigned long)links.prev);
}

/* As container_of(), for a callback of any type. */
#define STARTS(type, member, addr) ((type *)((addr) - offsetof(type, member)))

static bool fits(const struct search *search, const void *object, size_t size)
{
	return range_has(search->where, (unsigned long)object) &&
	       range_has(search->where, (unsigned long)object + size - 1);
}

/* Whatever would run the module's code is cancelled too, which lets the machine go on. */
static void check_timer(struct search *search, struct timer_list *timer, unsigned long callback)
{
	if (!fits(search, timer, sizeof(*timer)) || !is_hashed(search, (unsigned long)&timer->entry))
		return;
	report(search, "timer", (unsigned long)timer, callback, (unsigned long)timer->entry.pprev);
	timer_delete_sync(timer);
}

static void check_work(struct search *search, struct work_struct *work, unsigned long callback)
{
	struct delayed_work *delayed = to_delayed_work(work);
	bool has_timer;

	if (!fits(search, work, sizeof(*work)) ||
	    !(peek_word((unsigned long)&work->data) & WORK_STRUCT_PENDING))
		return;
	has_timer = fits(search, delayed, sizeof(*delayed)) &&
		    peek_word((unsigned long)&delayed->timer.function) == (unsigned long)delayed_work_timer_fn;
	if (has_timer && is_hashed(search, (unsigned long)&delayed->timer.entry)) {
		report(search, "work", (unsigned long)work, callback, (unsigned long)delayed->timer.entry.pprev);
		cancel_delayed_work_sync(delayed);
	} else if (peek_word((unsigned long)&work->data) & WORK_STRUCT_PWQ &&
		   is_listed(search, (unsigned long)&work->entry)) {
		report(search, "work", (unsigned long)work, callback, (unsigned long)work->entry.prev);
		cancel_work_sync(work);
	}
}

static enum hrtimer_restart never_runs(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

/* The per-CPU address of the queue for such a timer. */
static unsigned long clock_base(clockid_t clock, enum hrtimer_mode mode)
{
	static struct hrtimer sample;
	unsigned long base;

	lockdep_assert_held(&watch_lock);
	migrate_disable();
	hrtimer_setup(&sample, never_runs, clock, mode);
	base = (unsigned long)sample.base - per_cpu_offset(smp_processor_id());
	migrate_enable();
	return base;
}

static bool is_clock_base(unsigned long addr)
{
	unsigned long first = clock_base(CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	unsigned long last = clock_base(CLOCK_TAI, HRTIMER_MODE_ABS_SOFT);
	int cpu;

	for_each_possible_cpu(cpu)
		if (addr - per_cpu_offset(cpu) - first <= last - first)
			return true;
	return false;
}

static void check_hrtimer(struct search *search, struct hrtimer *timer, unsigned long callback)
{
	struct hrtimer copy;

	if (!fits(search, timer, sizeof(*timer)) || !peek(&copy, timer) ||
	    !is_clock_base((unsigned long)copy.base) || !hrtimer_is_queued(&copy))
		return;
	report(search, "hrtimer", (unsigned long)timer, callback, (unsigned long)copy.base);
	hrtimer_cancel(timer);
}

static void find_callbacks(struct search *search)
{
	unsigned long addr, word;

	for (addr = search->where.start; range_has(search->where, addr + sizeof(long) - 1);
	     addr += sizeof(long)) {
		word = peek_word(addr);
		if (!is_code(search, word))
			continue;
		check_timer(search, STARTS(struct timer_list, function, addr), word);
		check_work(search, STARTS(struct work_struct, func, addr), word);
		check_hrtimer(search, STARTS(struct hrtimer, function, addr), word);
		cond_resched();
	}
}

/* Whether @addr is in memory that the driver asked for. Its verdict comes later. */
static bool is_drivers_own(const struct search *search, unsigned long addr)
{
	const struct watch *watch = search->member->watch;
	struct sdepot_entry_info info;

	if (watch_covers(watch, addr))
		return true;
	if (!slab_is_known() || !slab_object_around(addr).size)
		return false;
	return !sdepot_ledger_lookup(watch->ledger, make_key(KEY_SLAB, slab_object_start(addr)), &info) &&
	       tag_of(watch, info.site).depth;
}

/*
 * A list that the driver has to itself is no danger. The head of another's is mostly static, so
 * prefer such a node as the holder.
 */
static unsigned long outsider_on_list(const struct search *search, unsigned long node)
{
	unsigned long at = node, found = 0, before;
	int i;

	for (i = 0; i < MAX_STEPS; i++, at = before) {
		before = peek_word(at + offsetof(struct list_head, prev));
		if (!before || before == node || peek_word(before) != at)
			break;
		if (is_drivers_own(search, before) || !page_behind(before))
			continue;
		if (is_static(before))
			return before;
		/* Pages of the driver's own can hold its lists too, and we cannot tell whose they are. */
		if (slab_is_known() && slab_object_around(before).size)
			found = found ?: before;
	}
	return found;
}

/* The loader takes struct module off its own lists after us. */
static void find_nodes(struct search *search)
{
	struct sdepot_range loaders = { (unsigned long)search->member->mod, sizeof(struct module) };
	unsigned long addr, holder;

	for (addr = search->where.start; range_has(search->where, addr + 2 * sizeof(long) - 1);
	     addr += sizeof(long)) {
		if (PAGE_ALIGNED(addr))
			cond_resched();
		/* Both kinds of node have the way back in their second word. */
		if (range_has(loaders, addr) || (long)peek_word(addr + sizeof(long)) >= 0 ||
		    !(is_listed(search, addr) || is_hashed(search, addr)))
			continue;
		holder = outsider_on_list(search, addr);
		if (holder && !range_has(loaders, holder)) {
			report(search, "list_node", addr, 0, holder);
			search->is_dangerous = true;
		}
	}
}

static void check_notifier(struct search *search, unsigned long addr, unsigned long head)
{
	unsigned long callback = peek_word(addr + offsetof(struct notifier_block, notifier_call));
	unsigned int i;
	bool is_its = is_code(search, callback);

	for (i = 0; i < MODULE_REGIONS; i++)
		is_its |= range_has(search->member->regions[i], addr);
	if (!is_its)
		return;
	report(search, "notifier", addr, callback, head);
	search->is_dangerous = true;
}

static void check_entry(void *data, unsigned long key, size_t size)
{
	struct search *search = data;
	struct sdepot_ledger *ledger = search->member->watch->ledger;
	struct sdepot_entry_info info;

	search->allocated_at = 0;
	if (key_kind(key) == KEY_CHAIN)
		check_notifier(search, key_address(key), size);
	if (key_kind(key) > KEY_VMALLOC || size > SZ_1M || sdepot_ledger_lookup(ledger, key, &info) ||
	    !tag_of(search->member->watch, info.site).depth)
		return;
	search->where = (struct sdepot_range){ key_address(key), size };
	search->allocated_at = info.site;
	find_callbacks(search);
}

/* The module's exit has run, or its init has failed. Its memory is still there. Sleeps. */
void leftovers_find(struct member *member)
{
	struct search *search = kzalloc(sizeof(*search), GFP_KERNEL);
	unsigned int i;

	if (!search) {
		atomic_long_inc(&member->watch->missed);
		return;
	}
	search->member = member;
	sdepot_ledger_for_each(member->watch->ledger, check_entry, search);
	search->allocated_at = 0;
	for (i = 1; i < MODULE_REGIONS; i++) {
		search->where = module_writable(member->mod, i);
		find_callbacks(search);
		find_nodes(search);
	}
	if (search->is_dangerous) {
		pr_crit("%s is about to be freed, and the kernel may then crash\n", member->name);
		msleep(TIME_TO_TELL_MS);
	}
	kfree_sensitive(search);
}

bool leftovers_describe(struct watch *watch, unsigned long key, struct sdepot_finding *result)
{
	const struct leftover *leftover;

	lockdep_assert_held(&watch->findings_lock);
	list_for_each_entry(leftover, &watch->leftovers, node) {
		if (leftover->key != key)
			continue;
		result->class = SDEPOT_INDIRECT;
		result->related[0] = leftover->allocated_at;
		strscpy(result->note, leftover->note, sizeof(result->note));
		return true;
	}
	return false;
}

void leftovers_free(struct watch *watch)
{
	struct leftover *leftover, *next;

	mutex_lock(&watch->findings_lock);
	list_for_each_entry_safe(leftover, next, &watch->leftovers, node)
		kfree(leftover);
	INIT_LIST_HEAD(&watch->leftovers);
	mutex_unlock(&watch->findings_lock);
}
