// SPDX-License-Identifier: GPL-2.0
/*
 * Which of the references that the driver did not put are leaks. As many are as the object's count
 * has risen, less the pointers to it in live memory that is newer than the baseline: each of
 * those may own a reference that was handed on. If the object is lost, all are.
 */
#include <linux/delay.h>

#include "../live.h"
#include "../peek.h"
#include "../references/counted.h"
#include "counts.h"
#include "words.h"

#define STEADY_READS 10

/* An upper bound on the findings, for as long as no more references are taken. */
size_t counts_room(struct watch *watch)
{
	struct counted counted;
	unsigned int slot;
	size_t room = 0;

	for (slot = 0; watch->references && slot < COUNTED_SLOTS; slot++)
		if (counted_read(watch, slot, &counted))
			room += max(counted_taken(&counted), 1U);
	return room;
}

/* What the driver has leaked holds nothing for anyone. */
static long new_holders(struct scan *scan, const struct counted *counted)
{
	unsigned long target = key_address(counted->object), i;
	struct object *object;
	long holders = 0;

	for_each_object(object, &scan->objects) {
		if (object->ignored || !object->reached || object->recorded < counted->since ||
		    key_kind(object->key) != KEY_SLAB || object->key == counted->container ||
		    object->is_leak)
			continue;
		for (i = 0; i + sizeof(long) <= object->size; i += sizeof(long))
			holders += peek_word(object_address(object) + i) == target;
	}
	return holders;
}

static long rise_of(struct scan *scan, const struct counted *counted)
{
	unsigned long object = key_address(counted->object);
	long count = counted->kind->count(object);

	scan->memo.slab = NULL;
	if (count == NO_COUNT || count <= counted->baseline || slab_word_is_dead(&scan->memo, object) ||
	    (watch_covers(scan->objects.watch, object) && !watch_is_of_device(scan->objects.watch)))
		return 0;
	return count - counted->baseline - new_holders(scan, counted);
}

static void add_finding(struct watch *watch, struct findings *findings, const struct counted *counted,
			unsigned long key, bool is_leak)
{
	char words[32 + OBJECT_NAME_LEN], name[OBJECT_NAME_LEN] = "";
	struct sdepot_entry_info info;
	union stack_tag tag;

	if (sdepot_ledger_lookup(watch->ledger, key, &info))
		return;
	tag = tag_of(watch, info.site);
	is_leak &= tag.party == BY_DRIVER && !tag.is_bystander;
	if (counted->kind->name_of)
		counted->kind->name_of(key_address(counted->object), name);
	make_one_word(name);
	snprintf(words, sizeof(words), "kind=%s%s%s", counted->kind->name, *name ? " object=" : "", name);
	findings->all[findings->nr++] = (struct finding){
		key, info.recorded, findings_intern(findings, words),
		.class = is_leak ? SDEPOT_INDIRECT : SDEPOT_CACHED, .party = tag.party,
		.evidence = is_leak || counted->is_pin ? EVIDENCE_REFERENCE : EVIDENCE_HANDED_ON,
	};
	findings->held_leaks += is_leak && !counted->is_pin;
}

/* The count of an object that others are using proves nothing: it moves, or has new holders. */
static bool rises_with_loads(const struct watch *watch, struct scan *scan, const struct counted *counted)
{
	long rise = rise_of(scan, counted);
	int i;

	if (rise <= 0 || rise % watch->loads)
		return false;
	for (i = 0; i < STEADY_READS; i++) {
		if (counted->kind->count(key_address(counted->object)) != counted->baseline + rise)
			return false;
		msleep(20);
	}
	return true;
}

/*
 * Anyone may have made an inline get. It is the driver's if there is one more for each of its
 * loads, and it has had several. Such a reference has no stack.
 */
static void judge_unseen(struct watch *watch, struct scan *scan, struct findings *findings,
			 const struct counted *counted, unsigned long key)
{
	const union stack_tag tag = { .allocator = HANDLE };
	unsigned long frame = sdepot_tag_frame(tag.value, false);

	if (!counted->kind->has_inline_get || findings->still_loaded || watch->loads < 2 ||
	    !rises_with_loads(watch, scan, counted)) {
		live_remove(watch, key);
		return;
	}
	if (!watch_has(watch, key))
		live_add(watch, key, 0, &frame, 1);
	add_finding(watch, findings, counted, key, true);
}

static long nr_leaked(struct watch *watch, struct scan *scan, const struct findings *findings,
		      const struct counted *counted, struct object *lost)
{
	if (counted->is_pin)
		return watch->pins_are_leaks ? LONG_MAX : 0;
	if (lost)
		return LONG_MAX;
	/* A driver that was there before the watch may have owed its bus a reference. */
	if (findings->still_loaded ||
	    (counted->kind->is_lent && !watch->from_init && !watch_is_of_device(watch)))
		return 0;
	if (!counted->kind->count)
		return LONG_MAX;
	return findings->scanned ? rise_of(scan, counted) : 0;
}

static bool newest_was_put(const struct counted *counted, long leaked)
{
	return counted->kind->has_inline_put && leaked < counted_taken(counted) &&
	       counted->kind->count(key_address(counted->object)) < counted->newest;
}

/* The findings of lost objects are then put under the reference that keeps each. */
static void adopt(struct watch *watch, struct findings *findings, const struct object *lost,
		  unsigned long key)
{
	struct sdepot_entry_info info;
	size_t i;

	for (i = 0; i < findings->nr && !sdepot_ledger_lookup(watch->ledger, key, &info); i++)
		if (findings->all[i].key == lost->key && !findings->all[i].related)
			findings->all[i].related = info.site;
}

/* The allocations have been judged. Add findings up to a total of @room. */
void counts_judge(struct watch *watch, struct scan *scan, struct findings *findings, size_t room)
{
	struct counted counted;
	unsigned int slot;

	for (slot = 0; watch->references && slot < COUNTED_SLOTS && findings->nr < room; slot++) {
		struct object *lost = NULL;
		long leaked;
		u16 number;

		if (!counted_read(watch, slot, &counted))
			continue;
		if (!counted_taken(&counted)) {
			judge_unseen(watch, scan, findings, &counted, counted_key(COUNTED_SLOTS + slot, 0));
			continue;
		}
		if (findings->scanned && counted.kind->count)
			lost = objects_find(&scan->objects, key_address(counted.object));
		lost = lost && !lost->reached && !lost->ignored ? lost : NULL;
		leaked = nr_leaked(watch, scan, findings, &counted, lost);
		if (lost)
			adopt(watch, findings, lost, counted_key(slot, counted.first));
		number = counted.last;
		if (newest_was_put(&counted, leaked))
			add_finding(watch, findings, &counted, counted_key(slot, --number), false);
		for (; number != counted.first && findings->nr < room; leaked--)
			add_finding(watch, findings, &counted, counted_key(slot, --number), leaked > 0);
		cond_resched();
	}
}
