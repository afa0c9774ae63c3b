// SPDX-License-Identifier: GPL-2.0
/*
 * From a scan to a finding for each allocation.
 *
 * What is lost is a leak if the driver allocated it, was handed it, or the user's command
 * allocated it. What is held is judged only once the module has gone, and only if the module was
 * on its stack. It is then a leak unless it was handed on, a process or another's variable
 * keeps it, or a rule excuses it.
 */
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "../live.h"
#include "../peek.h"
#include "counts.h"
#include "handover.h"
#include "holders.h"
#include "judge.h"
#include "pointers.h"
#include "processes.h"
#include "owners.h"
#include "rules.h"
#include "scan.h"

struct trial {
	struct watch *watch;
	struct scan *scan;
	struct findings *findings;
	struct xarray rulings;	/* by stack id */
	char *text;

	/* For following the pointers of one object at a time. */
	struct object *first, *last;	/* a queue */
	struct object *from;
	const struct task_struct *task;
	bool may_be_linked;
};

union packed_ruling {
	unsigned long word;
	struct { u8 class, excuse; bool is_direct; };
};

static union packed_ruling ruling_of(struct trial *trial, const struct object *object)
{
	struct sdepot *depot = trial->watch->depot;
	void *known = xa_load(&trial->rulings, object->site);
	union packed_ruling packed = { xa_to_value(known) };
	struct ruling ruling;

	if (known)
		return packed;
	/* A stack that has been reclaimed has nothing live. */
	if (sdepot_snprint(depot, object->site, trial->text, SDEPOT_MAX_TEXT) < 0)
		return (union packed_ruling){ .class = SDEPOT_NESTED };
	ruling = rules_apply(trial->text, trial->watch->whole_kernel);
	packed.class = ruling.origin.class;
	packed.excuse = ruling.excuse;
	packed.is_direct = ruling.is_direct;
	xa_store(&trial->rulings, object->site, xa_mk_value(packed.word), GFP_KERNEL);
	return packed;
}

static bool may_be_lost(struct scan *scan, struct object *object)
{
	union packed_ruling ruling = ruling_of(scan->data, object);

	return ruling.class != SDEPOT_NESTED && ruling.excuse != EXCUSE_ALWAYS;
}

static bool is_lost(const struct trial *trial, const struct object *object)
{
	return trial->findings->scanned && !object->reached && !object->ignored;
}

static bool is_held_for_driver(const struct trial *trial, const struct object *object)
{
	return object->tag.depth && !object->ignored && !is_lost(trial, object);
}

static void enqueue(struct trial *trial, struct object *object)
{
	object->next = NULL;
	if (trial->first)
		trial->last->next = object;
	else
		trial->first = object;
	trial->last = object;
}

/* Call @fn for the pointers in each queued object. It may queue more. Return the whole queue. */
static struct object *drain(struct trial *trial, pointer_fn fn)
{
	struct object *all = trial->first;

	for (trial->from = all; trial->from; trial->from = trial->from->next)
		find_pointers_in(&trial->scan->objects, &trial->scan->memory, trial->from, fn, trial);
	trial->first = NULL;
	return all;
}

static void note_pointed_at(void *data, unsigned long where, unsigned long value,
			    struct object *target)
{
	struct trial *trial = data;

	if (target != trial->from && is_lost(trial, target) &&
	    !pointer_is_bookkeeping(where, value, target))
		target->hold = HOLD_INTERIOR;
}

static void adopt(void *data, unsigned long where, unsigned long value, struct object *target)
{
	struct trial *trial = data;

	if (!is_lost(trial, target) || target->evidence || pointer_is_bookkeeping(where, value, target))
		return;
	target->evidence = EVIDENCE_LOST;
	target->under = trial->from->under ?: trial->from;
	enqueue(trial, target);
}

/* Put each lost object under the one that leads to it. In a cycle, the oldest leads. */
static void group_lost(struct trial *trial)
{
	struct objects *objects = &trial->scan->objects;
	struct object *object;
	int in_cycles;

	for_each_object(object, objects)
		if (is_lost(trial, object))
			enqueue(trial, object);
	drain(trial, note_pointed_at);
	for (in_cycles = 0; in_cycles < 2; in_cycles++) {
		for_each_object(object, objects) {
			if (!is_lost(trial, object) || object->evidence || (object->hold && !in_cycles))
				continue;
			object->evidence = EVIDENCE_LOST;
			enqueue(trial, object);
			drain(trial, adopt);
		}
	}
}

/* Whether @object is held, was allocated indirectly for the driver, and has no evidence yet. */
static bool is_open_case(struct trial *trial, const struct object *object)
{
	return is_held_for_driver(trial, object) && !object->evidence &&
	       !ruling_of(trial, object).is_direct;
}

/*
 * Excuse @target as part of a removed file that a process still uses. This can run under spinlocks,
 * so it uses only cached rulings: making a new one may sleep.
 */
static void keep_for_process(void *data, unsigned long where, unsigned long value,
			     struct object *target)
{
	struct trial *trial = data;
	bool may_be_linked = trial->from ? trial->from->may_be_linked : trial->may_be_linked;

	/* A procfs entry that still exists has an interior pointer from its parent's rbtree. */
	if (!pointer_is_direct(value, target) || (may_be_linked && target->has_interior_pointer) ||
	    !xa_load(&trial->rulings, target->site) || !is_open_case(trial, target))
		return;
	target->evidence = EVIDENCE_PROCESS;
	target->hold = HOLD_STACK;
	target->holder = trial->from ? trial->from->holder : trial->task->pid;
	target->may_be_linked = may_be_linked;
	enqueue(trial, target);
}

static void visit_removed_file(void *data, const struct task_struct *task, unsigned long addr,
			       bool may_be_linked)
{
	struct trial *trial = data;
	struct object *object = objects_find(&trial->scan->objects, addr);

	trial->from = NULL;
	trial->task = task;
	trial->may_be_linked = may_be_linked;
	if (object)
		keep_for_process(trial, 0, object_address(object), object);
	find_pointers(&trial->scan->objects, slab_object_around(addr), keep_for_process, trial);
}

/*
 * Whether @object points into the driver. Only slab objects are read, since pages and large buffers
 * hold arbitrary data that could look like such a pointer.
 */
static bool leads_into_driver(struct trial *trial, const struct object *object)
{
	unsigned long addr = object_address(object), word, i;

	if (object->recorded < trial->watch->load_time &&
	    findings_earlier_evidence(trial->watch, object->key, object->recorded) == EVIDENCE_DANGLING)
		return true;
	for (i = 0; key_kind(object->key) == KEY_SLAB && i + sizeof(long) <= object->size;
	     i += sizeof(long)) {
		word = peek_word(addr + i);
		if (watch_covers(trial->watch, word) || watch_owns(trial->watch, word + 1))
			return true;
	}
	return false;
}

/*
 * Whether @object is held by a static variable outside the driver or, when a device is under test,
 * by a slab object from before the bind.
 */
static bool is_kept_by_others(struct trial *trial, const struct object *object)
{
	struct scan *scan = trial->scan;

	if (object->hold == HOLD_VARIABLE)
		return !watch_covers(trial->watch, memory_static_address(&scan->memory, object->holder));
	return watch_is_of_device(trial->watch) && object->hold == HOLD_DIRECT &&
	       slab_usable_size(object->holder) && !objects_find(&scan->objects, object->holder);
}

static void keep_with_variable(void *data, unsigned long where, unsigned long value,
			       struct object *target)
{
	struct trial *trial = data;
	u64 load = trial->watch->load_time;

	/* If this load's object leads to an earlier one's, the variable heads a list that grows. */
	if (!is_open_case(trial, target) || (trial->from->recorded >= load && target->recorded < load))
		return;
	target->evidence = EVIDENCE_VARIABLE;
	enqueue(trial, target);
}

/* Excuse what other code has set up for itself, unless any of it leads back into the module. */
static void excuse_variable(struct trial *trial, struct object *root)
{
	struct object *all, *object;
	bool dangles = false;

	root->evidence = EVIDENCE_VARIABLE;
	enqueue(trial, root);
	all = drain(trial, keep_with_variable);
	for (object = all; object && !dangles; object = object->next)
		dangles = ruling_of(trial, object).excuse < EXCUSE_IF_HELD &&
			  leads_into_driver(trial, object);
	for (object = all; object && dangles; object = object->next)
		object->evidence = EVIDENCE_HELD;
}

static void keep_with_socket(void *data, unsigned long where, unsigned long value,
			     struct object *target)
{
	if (pointer_is_direct(value, target) && is_open_case(data, target) && !object_is_socket(target))
		target->evidence = EVIDENCE_HANDED_ON;
}

static void excuse_if_handed_on(struct trial *trial, struct object *object)
{
	enum handover handover = handover_of(object, trial->findings->scanned);

	trial->findings->undecided += handover == MAYBE_HANDED_ON;
	if (handover != HANDED_ON)
		return;
	object->evidence = EVIDENCE_HANDED_ON;
	/* A socket frees its own parts. What a packet points to has references of its own. */
	if (trial->findings->scanned && object_is_socket(object)) {
		enqueue(trial, object);
		drain(trial, keep_with_socket);
	}
}

static void weigh_held(struct trial *trial)
{
	struct objects *objects = &trial->scan->objects;
	struct object *object;

	for_each_object(object, objects)
		if (is_held_for_driver(trial, object) && ruling_of(trial, object).class < SDEPOT_CACHED)
			excuse_if_handed_on(trial, object);
	if (!trial->findings->scanned)
		return;
	processes_visit_removed_files(visit_removed_file, trial);
	drain(trial, keep_for_process);
	for_each_object(object, objects)
		if (is_open_case(trial, object) && is_kept_by_others(trial, object))
			excuse_variable(trial, object);
	for_each_object(object, objects) {
		union packed_ruling ruling;

		if (!is_held_for_driver(trial, object) || object->evidence > EVIDENCE_HELD)
			continue;
		ruling = ruling_of(trial, object);
		if (ruling.class != SDEPOT_NESTED && ruling.excuse < EXCUSE_IF_HELD &&
		    !watch_is_of_device(trial->watch) && leads_into_driver(trial, object))
			object->evidence = EVIDENCE_DANGLING;
	}
}

static bool is_held_leak(struct trial *trial, const struct object *object)
{
	const struct object *holder;

	if (trial->findings->still_loaded || object->tag.is_bystander ||
	    object->evidence > EVIDENCE_DANGLING)
		return false;
	switch (ruling_of(trial, object).excuse) {
	case EXCUSE_NONE:
		return true;
	case EXCUSE_IF_USED:
		return object->evidence == EVIDENCE_DANGLING ||
		       (trial->findings->scanned && object->hold < HOLD_DIRECT);
	case EXCUSE_IF_INERT:
		holder = object->hold > HOLD_STACK ? objects_find(&trial->scan->objects, object->holder) :
						     NULL;
		return object->evidence == EVIDENCE_DANGLING ||
		       (holder && holder->evidence == EVIDENCE_DANGLING && object->hold == HOLD_DIRECT);
	default:
		return false;
	}
}

static sdepot_id_t handed_to(const struct trial *trial, const struct object *object)
{
	if (key_kind(object->key) != KEY_SLAB)
		return 0;
	return max_t(ssize_t, 0, sdepot_ledger_adjust(trial->watch->ledger,
						      make_key(KEY_HANDED, key_address(object->key)), 0));
}

static bool is_tied_to_run(const struct trial *trial, const struct object *object)
{
	return object && (object->tag.party != BY_OTHERS || handed_to(trial, object));
}

/* Return whether the object needs a finding. */
static bool conclude(struct trial *trial, struct object *object, struct finding *finding)
{
	bool lost = is_lost(trial, object), is_leak;
	union packed_ruling ruling;

	*finding = (struct finding){ object->key, object->recorded, .class = SDEPOT_CACHED,
				     .party = object->tag.party };
	if (object->is_free && object->tag.depth)
		return true;
	if (!lost && !is_held_for_driver(trial, object))
		return false;
	ruling = ruling_of(trial, object);
	if (ruling.class == SDEPOT_NESTED)
		return false;
	if (lost) {
		is_leak = is_tied_to_run(trial, object) || is_tied_to_run(trial, object->under);
		finding->related = object->under && object->under->site != object->site ?
					   object->under->site : 0;
		finding->handed = handed_to(trial, object->under ?: object) ?: handed_to(trial, object);
		/* An unseen tail call may have taken the driver off this object's stack. */
		trial->findings->undecided += !is_leak && trial->watch->unseen_tail_calls;
	} else {
		is_leak = is_held_leak(trial, object);
		trial->findings->held_leaks += is_leak;
		holder_describe(trial->scan, object, trial->findings, finding);
	}
	object->is_leak = is_leak;
	finding->evidence = object->evidence ?: trial->findings->scanned ? EVIDENCE_HELD : EVIDENCE_NONE;
	finding->class = !is_leak ? SDEPOT_CACHED :
			 ruling.is_direct && object->tag.party == BY_DRIVER ? SDEPOT_DIRECT :
									      SDEPOT_INDIRECT;
	return true;
}

static int hold_trial(struct trial *trial, bool still_loaded)
{
	struct objects *objects = &trial->scan->objects;
	u64 start = ktime_get_ns();
	struct findings *findings;
	struct object *object;
	size_t room;
	int err;

	trial->scan->inspects = !still_loaded;
	trial->scan->may_be_lost = may_be_lost;
	trial->scan->data = trial;
	err = scan_run(trial->scan);
	if (err == -ECANCELED)
		return err;

	room = counts_room(trial->watch);
	for_each_object(object, objects)
		room += object->tag.depth || (!err && !object->reached);
	findings = findings_alloc(room);
	if (!findings)
		return -ENOMEM;
	trial->findings = findings;
	findings->still_loaded = still_loaded;
	findings->began = trial->scan->began;
	findings->scanned = !err;
	findings->scan_bytes = trial->scan->bytes;
	findings->scan_ms = div_u64(ktime_get_ns() - start, NSEC_PER_MSEC);
	/*
	 * The verdict is inconclusive if the scan failed, or is unsupported and the driver is still
	 * loaded. With unseen tail calls, only a scan of everyone's allocations rules a leak out.
	 */
	findings->undecided = (err && (still_loaded || err != -EOPNOTSUPP)) ||
			      (trial->watch->unseen_tail_calls && (err || !trial->watch->command));

	group_lost(trial);
	if (!still_loaded)
		weigh_held(trial);
	for_each_object(object, objects)
		if (findings->nr < room)
			findings->nr += conclude(trial, object, &findings->all[findings->nr]);
	counts_judge(trial->watch, trial->scan, findings, room);
	return 0;
}

/* Scan, and judge what the watch has live. Return NULL if cancelled, or out of memory. */
struct findings *judge(struct watch *watch, bool still_loaded)
{
	/* One scan at a time: the pointers in one scan's tables would hide another's leaks. */
	static DEFINE_MUTEX(turn);
	struct trial trial = { watch };

	while (!mutex_trylock(&turn)) {
		if (READ_ONCE(watch->state) != WATCH_SETTLING)
			return NULL;
		schedule_timeout_idle(HZ / 50);
	}
	xa_init(&trial.rulings);
	trial.scan = scan_start(watch);
	trial.text = kvmalloc(SDEPOT_MAX_TEXT, GFP_KERNEL);
	if (trial.scan && trial.text)
		hold_trial(&trial, still_loaded);
	if (trial.scan)
		scan_free(trial.scan);
	kvfree(trial.text);
	xa_destroy(&trial.rulings);
	mutex_unlock(&turn);
	return trial.findings;
}
