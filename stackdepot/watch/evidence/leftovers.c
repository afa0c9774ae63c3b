// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel can still reach in a module that is going. Each that is found becomes an entry of
 * the ledger, and is logged at once, since the machine may not last.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/slab.h>

#include "../live.h"
#include "../peek.h"
#include "armed.h"
#include "leftovers.h"
#include "linked.h"
#include "pointed.h"
#include "rules.h"
#include "words.h"

#define MAX_LEFTOVERS	64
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
	sdepot_id_t allocated_at;	/* of @where, or 0 if the driver did not allocate that */
	unsigned long key;		/* of @where in the ledger, if @allocated_at is set */
	u64 recorded;			/* the time of that entry */
	unsigned int found;
	bool is_dangerous;		/* something could not be cancelled */
	char text[SDEPOT_MAX_TEXT];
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

/*
 * Report and cancel each timer or work item in @search->where that would call the module. Return
 * whether that range has any other pointer to the module's code.
 */
static bool find_armed(struct search *search)
{
	unsigned long addr, word;
	bool has_code = false;
	struct armed armed;

	for (addr = search->where.start; range_has(search->where, addr + sizeof(long) - 1);
	     addr += sizeof(long)) {
		if (PAGE_ALIGNED(addr))
			cond_resched();
		word = peek_word(addr);
		if (!is_code(search, word))
			continue;
		armed = armed_around(addr, search->where);
		has_code |= !armed.holder;
		if (armed.holder) {
			report(search, armed.kind, (unsigned long)armed.object, word, armed.holder);
			armed.cancel(armed.object);
		}
	}
	return has_code;
}

/* What a kernel interface allocated for the driver may stay on that interface's lists. */
static bool is_drivers_request(struct search *search)
{
	struct sdepot *depot = search->member->watch->depot;
	struct sdepot_entry_info info;

	/* The allocation may have been freed meanwhile, and be another's by now. */
	if (sdepot_ledger_lookup(search->member->watch->ledger, search->key, &info) ||
	    info.recorded != search->recorded)
		return false;
	return sdepot_snprint(depot, search->allocated_at, search->text, sizeof(search->text)) >= 0 &&
	       rules_apply(search->text, false).origin.class == SDEPOT_DIRECT;
}

/*
 * Report list nodes that are still on others' lists. Skip struct module, which the loader unlinks
 * later. A node in an allocation counts only if its list has a static node, since the allocation
 * may have been handed on, as a packet is to a socket.
 */
static void find_nodes(struct search *search)
{
	struct sdepot_range loaders = { (unsigned long)search->member->mod, sizeof(struct module) };
	unsigned long addr, holder;

	for (addr = search->where.start; range_has(search->where, addr + 2 * sizeof(long) - 1);
	     addr += sizeof(long)) {
		if (PAGE_ALIGNED(addr))
			cond_resched();
		holder = range_has(loaders, addr) ? 0 : linked_outsider(search->member->watch, &search->memo, addr);
		if (!holder || range_has(loaders, holder) ||
		    (search->allocated_at && !(is_static(holder) && is_drivers_request(search))))
			continue;
		report(search, "list_node", addr, 0, holder);
		search->is_dangerous = true;
	}
}

/* Check a timer from the wheel: it may lie in memory that is not the driver's, or is freed. */
static void check_timer(void *data, struct sdepot_range memory)
{
	struct search *search = data;

	search->where = memory;
	find_armed(search);
}

static void find_pointer(struct search *search)
{
	struct pointed pointed = pointed_into(search->member);

	if (!pointed.holder)
		return;
	report(search, pointed.kind, pointed.object, 0, pointed.holder);
	search->is_dangerous = true;
}

static void check_notifier(struct search *search, unsigned long block, unsigned long head)
{
	unsigned long callback = peek_word(block + offsetof(struct notifier_block, notifier_call));
	struct watch *watch = search->member->watch;
	bool is_its = is_code(search, callback);
	struct sdepot_entry_info info;
	unsigned int i;

	for (i = 0; i < MODULE_REGIONS; i++)
		is_its |= range_has(search->member->regions[i], block);
	if (!is_its)
		return;
	/* The block is harmless if it has left the chain, or the driver allocated the chain. */
	if (!linked_on_chain(&search->memo, head, block) ||
	    (slab_is_known() &&
	     !sdepot_ledger_lookup(watch->ledger, make_key(KEY_SLAB, slab_object_start(head)), &info) &&
	     tag_of(watch, info.site).depth)) {
		live_remove(watch, make_key(KEY_HANDLE, block));
		return;
	}
	if (slab_is_known() &&
	    !sdepot_ledger_lookup(watch->ledger, make_key(KEY_SLAB, slab_object_start(block)), &info))
		search->allocated_at = info.site;
	report(search, "notifier", block, callback, head);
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
	    !info.site || !tag_of(search->member->watch, info.site).depth)
		return;
	search->where = (struct sdepot_range){ key_address(key), size };
	search->allocated_at = info.site;
	search->key = key;
	search->recorded = info.recorded;
	/* The allocation is not freed, so its list nodes matter only if it has a callback. */
	if (find_armed(search))
		find_nodes(search);
}

/* The module's exit has run, or its init has failed. Its memory is still there. Sleeps. */
void leftovers_find(struct member *member)
{
	struct search *search = kvzalloc(sizeof(*search), GFP_KERNEL);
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
		find_armed(search);
		find_nodes(search);
	}
	armed_visit_timers(check_timer, search);
	/* Skip the search for pointers if it could report a list node or notifier a second time. */
	if (!search->is_dangerous)
		find_pointer(search);
	if (search->is_dangerous) {
		pr_crit("%s is about to be freed, and the kernel may then crash\n", member->name);
		msleep(TIME_TO_TELL_MS);
	}
	kvfree_sensitive(search, sizeof(*search));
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
