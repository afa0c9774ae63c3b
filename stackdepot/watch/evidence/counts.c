// SPDX-License-Identifier: GPL-2.0
/*
 * Which of the references that the driver did not put are leaks: as many as the object's count has
 * risen with no holder to explain it. If the object is lost, all are.
 */
#include "../live.h"
#include "counts.h"
#include "rises.h"
#include "words.h"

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

/*
 * Anyone may have made an inline get. It is the driver's if the count has risen during the latest
 * of several loads, and by at least one for each load before. Such a reference has no stack.
 */
static void judge_unseen(struct watch *watch, struct rise rise, struct findings *findings,
			 const struct counted *counted, unsigned long key)
{
	const union stack_tag tag = { .allocator = HANDLE };
	unsigned long frame = sdepot_tag_frame(tag.value, false);

	if (counted->loads < 2 || rise.latest <= 0 || rise.total - rise.latest < counted->loads - 1) {
		live_remove(watch, key);
		return;
	}
	if (!watch_has(watch, key))
		live_add(watch, key, 0, &frame, 1);
	add_finding(watch, findings, counted, key, true);
}

static long nr_leaked(struct watch *watch, struct rise rise, const struct findings *findings,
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
	return counted->kind->count ? rise.total : LONG_MAX;
}

static bool newest_was_put(const struct counted *counted, long leaked)
{
	return counted->kind->has_inline_put && leaked < counted_taken(counted) &&
	       counted->kind->count(key_address(counted->object)) < counted->newest;
}

/* Make the report show the object @lost under the stack that took the reference @key. */
static void adopt(struct watch *watch, struct findings *findings, const struct object *lost,
		  unsigned long key)
{
	struct sdepot_entry_info info;
	size_t i;

	for (i = 0; i < findings->nr && !sdepot_ledger_lookup(watch->ledger, key, &info); i++)
		if (findings->all[i].key == lost->key && !findings->all[i].related)
			findings->all[i].related = info.site;
}

/* Add findings for references, up to @room findings in all. Allocations must be judged first. */
void counts_judge(struct watch *watch, struct scan *scan, struct findings *findings, size_t room)
{
	struct rises *rises = NULL;
	struct counted counted;
	unsigned int slot;

	if (!watch->references)
		return;
	if (findings->scanned && !findings->still_loaded) {
		rises = rises_measure(watch, scan);
		findings->undecided += !rises;
	}
	for (slot = 0; slot < COUNTED_SLOTS && findings->nr < room; slot++) {
		struct object *lost = NULL;
		struct rise rise;
		long leaked;
		u16 number;

		if (!counted_read(watch, slot, &counted))
			continue;
		rise = rise_of(rises, &counted);
		if (!counted_taken(&counted)) {
			judge_unseen(watch, rise, findings, &counted, counted_key(COUNTED_SLOTS + slot, 0));
			continue;
		}
		if (findings->scanned && counted.kind->count)
			lost = objects_find(&scan->objects, key_address(counted.object));
		lost = lost && !lost->reached && !lost->ignored ? lost : NULL;
		leaked = nr_leaked(watch, rise, findings, &counted, lost);
		if (lost)
			adopt(watch, findings, lost, counted_key(slot, counted.first));
		number = counted.last;
		if (newest_was_put(&counted, leaked))
			add_finding(watch, findings, &counted, counted_key(slot, --number), false);
		for (; number != counted.first && findings->nr < room; leaked--)
			add_finding(watch, findings, &counted, counted_key(slot, --number), leaked > 0);
		cond_resched();
	}
	rises_free(rises);
}
