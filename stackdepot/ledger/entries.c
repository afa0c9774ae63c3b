// SPDX-License-Identifier: GPL-2.0
/* Adding, resizing and removing a ledger's entries. */
#include <linux/export.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "bad_releases.h"
#include "reserve.h"

/* These are macros for callers. */
#undef sdepot_record
#undef sdepot_release
#undef sdepot_ref_get
#undef sdepot_ref_put

/* The caller holds a reference to @id, so its site cannot be swept away. */
static void add_to_totals(struct sdepot_ledger *ledger, sdepot_id_t id, u32 allocs, size_t bytes)
{
	struct sdepot_entry *site = id ? sdepot_map_find(&ledger->sites, id) : NULL;

	if (likely(site)) {
		atomic64_add(allocs, &site->word);
		atomic_long_add(bytes, &site->size);
		return;
	}
	if (!id ||
	    !sdepot_map_insert(&ledger->sites, &(struct sdepot_value){ id, 0, bytes, allocs })) {
		atomic64_add(allocs, &ledger->other_allocs);
		atomic64_add(bytes, &ledger->other_bytes);
	}
	if (id && atomic_read(&ledger->sites.nr_free) < (int)ledger->sites.reserve)
		irq_work_queue(&ledger->kick);
}

static bool insert(struct sdepot_ledger *ledger, const struct sdepot_value *value, gfp_t gfp)
{
	bool fits = sdepot_map_insert(&ledger->live, value);

	/* Others used up the reserve that we saw. */
	while (unlikely(!fits) && gfpflags_allow_blocking(gfp) &&
	       sdepot_map_may_have_room(&ledger->live)) {
		if (sdepot_map_grow(&ledger->live, gfp & SDEPOT_GFP_PASSED_ON))
			gfp = 0;
		cond_resched();
		fits = sdepot_map_insert(&ledger->live, value);
	}
	if (unlikely(!fits))
		atomic_long_inc(&ledger->lost);
	if (unlikely(atomic_read(&ledger->live.nr_free) < (int)ledger->live.reserve) &&
	    sdepot_map_low(&ledger->live))
		irq_work_queue(&ledger->kick);
	return fits;
}

static __always_inline void notify(const struct sdepot_ledger *ledger,
				   const struct sdepot_value *value, struct sdepot_change change)
{
	const struct sdepot_observer *observer;

	if (likely(!rcu_access_pointer(ledger->observer)) || !value->word)
		return;
	change.key = value->key;
	change.recorded = value->word;
	change.site = value->tag;
	rcu_read_lock_sched_notrace();
	observer = rcu_dereference_sched(ledger->observer);
	if (observer)
		observer->notify(&change);
	rcu_read_unlock_sched_notrace();
}

static bool remove_entry(struct sdepot_ledger *ledger, unsigned long key, struct sdepot_value *value)
{
	if (!sdepot_map_remove(&ledger->live, key, value))
		return false;
	notify(ledger, value, (struct sdepot_change){ .bytes = value->size });
	sdepot_put(ledger->depot, value->tag);
	return true;
}

/* The ledger does not have @key. The entry takes over the caller's reference to @id. */
static __always_inline void add_new_entry(struct sdepot_ledger *ledger, unsigned long key, size_t size,
					  sdepot_id_t id, const unsigned long *frames, unsigned int nr,
					  gfp_t gfp)
{
	struct sdepot_value value;
	bool lost;

	add_to_totals(ledger, id, 1, size);
	value = (struct sdepot_value){ key, id, size, ktime_get_mono_fast_ns() ?: 1 };
	lost = !insert(ledger, &value, gfp);
	if (frames)
		notify(ledger, &value,
		       (struct sdepot_change){ .bytes = size, .lost = lost, .frames = frames, .nr = nr });
	if (lost)
		sdepot_put(ledger->depot, id);
}

static void add_entry(struct sdepot_ledger *ledger, unsigned long key, size_t size, sdepot_id_t id,
		      const unsigned long *frames, unsigned int nr, gfp_t gfp)
{
	struct sdepot_value old;

	if (unlikely(remove_entry(ledger, key, &old)))
		atomic_long_inc(&ledger->replaced);
	add_new_entry(ledger, key, size, id, frames, nr, gfp);
}

/* It is called only under rcu_read_lock_sched(). */
static sdepot_mirror_fn mirror;

/**
 * sdepot_set_mirror() - Be told of what drivers record in their own ledgers, and release.
 * @fn: It takes the place of any other. After NULL, no call to the old one is under way.
 *
 * Context: Sleeps.
 */
void sdepot_set_mirror(sdepot_mirror_fn fn)
{
	WRITE_ONCE(mirror, fn);
	if (!fn)
		synchronize_rcu_expedited();
}
EXPORT_SYMBOL_GPL(sdepot_set_mirror);

static __always_inline void tell_mirror(const struct sdepot_ledger *ledger, unsigned long key,
					size_t size, bool added)
{
	sdepot_mirror_fn fn;

	if (likely(!READ_ONCE(mirror)))
		return;
	rcu_read_lock_sched_notrace();
	fn = READ_ONCE(mirror);
	if (fn)
		fn(ledger, key, size, added);
	rcu_read_unlock_sched_notrace();
}

/* A scan for lost memory must not take a key for a pointer. */
static unsigned long key_of(const void *addr)
{
	return (unsigned long)addr ^ (IS_ENABLED(CONFIG_64BIT) ? BIT(BITS_PER_LONG - 2) : 0);
}

/* These two are inline, so that each stack begins with the driver's function. */
static __always_inline void record(struct sdepot_ledger *ledger, const void *addr, size_t size, gfp_t gfp)
{
	if (gfpflags_allow_blocking(gfp) &&
	    (sdepot_map_low(&ledger->live) || sdepot_map_low(&ledger->sites)))
		sdepot_ledger_refill(ledger, gfp);
	add_entry(ledger, key_of(addr), size, sdepot_capture_get(ledger->depot, 1, gfp), NULL, 0, gfp);
	tell_mirror(ledger, key_of(addr), size, true);
}

static __always_inline void release(struct sdepot_ledger *ledger, const void *addr)
{
	struct sdepot_value value;
	bool was_live = remove_entry(ledger, key_of(addr), &value);
	sdepot_id_t here;

	tell_mirror(ledger, key_of(addr), 0, false);
	/* Once an entry has been lost, a release that finds none may be valid. */
	if (!ledger->bad_releases || (!was_live && atomic_long_read(&ledger->lost)))
		return;
	here = sdepot_capture_get(ledger->depot, 1, GFP_NOWAIT);
	if (was_live)
		sdepot_bad_releases_note_good(ledger->bad_releases, addr, value.tag, here);
	else
		sdepot_bad_releases_add(ledger->bad_releases, addr, here);
	sdepot_put(ledger->depot, here);
}

static bool ignored(const struct sdepot_ledger *ledger, const void *addr)
{
	return IS_ERR_OR_NULL(ledger) || IS_ERR_OR_NULL(addr) || addr == ZERO_SIZE_PTR;
}

/**
 * sdepot_record() - Add an entry for an allocation or other resource, with the caller's stack.
 * @ledger: The ledger.
 * @addr: What names it until its release. It is never read or shown. NULL, an error
 *	and %ZERO_SIZE_PTR are ignored, so a failed allocation needs no special case.
 * @size: In bytes, or any unit that is worth adding up.
 * @gfp: As for sdepot_save().
 *
 * Context: Any, NMI included, that @gfp is right for.
 */
noinline void sdepot_record(struct sdepot_ledger *ledger, const void *addr, size_t size, gfp_t gfp)
{
	if (!ignored(ledger, addr))
		record(ledger, addr, size, gfp);
}
EXPORT_SYMBOL_GPL(sdepot_record);

/**
 * sdepot_release() - Remove the entry that sdepot_record() added.
 * @ledger: The ledger.
 * @addr: As it was recorded. Release it before freeing it, after which another CPU
 *	may be given the address and record it.
 *
 * If @addr is not live, a worker logs that, with the stacks that are known.
 *
 * Context: Any, NMI included.
 */
noinline void sdepot_release(struct sdepot_ledger *ledger, const void *addr)
{
	if (!ignored(ledger, addr))
		release(ledger, addr);
}
EXPORT_SYMBOL_GPL(sdepot_release);

/* No object has such an address, so references and allocations can share a ledger. */
static const void *address_of(sdepot_ref_t ref)
{
	return (const void *)(ref << 1 | 1);
}

/**
 * sdepot_ref_get() - Add an entry for one holder of a reference, with the caller's stack.
 * @ledger: The ledger.
 * @gfp: As for sdepot_save().
 *
 * Each call makes an entry of its own, with a size of 0, whatever object is held.
 *
 * Context: Any, NMI included, that @gfp is right for.
 * Return: What the holder keeps, to give to sdepot_ref_put(). It is 0 only with no ledger.
 */
noinline sdepot_ref_t sdepot_ref_get(struct sdepot_ledger *ledger, gfp_t gfp)
{
	sdepot_ref_t ref;

	if (IS_ERR_OR_NULL(ledger))
		return 0;
	ref = atomic_long_inc_return(&ledger->last_ref) % (ULONG_MAX >> 4) + (ULONG_MAX >> 4);
	record(ledger, address_of(ref), 0, gfp);
	return ref;
}
EXPORT_SYMBOL_GPL(sdepot_ref_get);

/**
 * sdepot_ref_put() - Remove the entry that sdepot_ref_get() added.
 * @ledger: The ledger.
 * @ref: As that returned it. 0 is ignored. A second put is logged, as by sdepot_release().
 *
 * Context: Any, NMI included.
 */
noinline void sdepot_ref_put(struct sdepot_ledger *ledger, sdepot_ref_t ref)
{
	if (!IS_ERR_OR_NULL(ledger) && ref)
		release(ledger, address_of(ref));
}
EXPORT_SYMBOL_GPL(sdepot_ref_put);

/**
 * sdepot_ledger_add() - Add an entry with a given stack.
 * @ledger: The ledger.
 * @key: Names it. An entry that has this key is replaced, and that is counted.
 * @size: In bytes.
 * @frames: As for sdepot_save().
 * @nr: As for sdepot_save().
 *
 * Context: Any.
 * Return: The stack's id, to which only the entry holds a reference, or 0.
 */
sdepot_id_t sdepot_ledger_add(struct sdepot_ledger *ledger, unsigned long key, size_t size,
			      const unsigned long *frames, unsigned int nr)
{
	sdepot_id_t id = sdepot_get(ledger->depot, frames, nr, GFP_NOWAIT);

	add_entry(ledger, key, size, id, frames, nr, 0);
	return id;
}
EXPORT_SYMBOL_GPL(sdepot_ledger_add);

/**
 * sdepot_ledger_add_new() - Add an entry whose stack is stored already.
 * @ledger: The ledger. Its observer, if one has just come, is not notified.
 * @key: A key that the ledger does not have.
 * @size: In bytes.
 * @id: The entry takes over the caller's reference to it.
 *
 * Context: Any.
 */
void sdepot_ledger_add_new(struct sdepot_ledger *ledger, unsigned long key, size_t size,
			   sdepot_id_t id)
{
	add_new_entry(ledger, key, size, id, NULL, 0, 0);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_add_new);

/**
 * sdepot_ledger_note() - Add an entry that no report shows, for the tracker's own use.
 * @ledger: The ledger.
 * @key: A key that the ledger does not have yet.
 * @value: What sdepot_ledger_adjust() and sdepot_ledger_for_each() give as its size.
 *
 * Context: Any.
 */
void sdepot_ledger_note(struct sdepot_ledger *ledger, unsigned long key, size_t value)
{
	insert(ledger, &(struct sdepot_value){ key, 0, value }, 0);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_note);

/**
 * sdepot_ledger_adjust() - Change an entry's size, or only read it.
 * @ledger: The ledger.
 * @key: Names the entry. If @delta is not 0, nobody may remove it meanwhile.
 * @delta: Bytes to add. Growth counts towards the total too.
 *
 * Context: Any.
 * Return: The new size, or -ENOENT.
 */
ssize_t sdepot_ledger_adjust(struct sdepot_ledger *ledger, unsigned long key, ssize_t delta)
{
	struct sdepot_entry *entry = sdepot_map_find(&ledger->live, key);
	struct sdepot_value value;

	if (!entry)
		return -ENOENT;
	if (!delta)
		return atomic_long_read(&entry->size);
	sdepot_map_read(entry, &value);
	notify(ledger, &value, (struct sdepot_change){ .bytes = delta, .stays = true });
	if (delta > 0)
		add_to_totals(ledger, value.tag, 0, delta);
	return atomic_long_add_return(delta, &entry->size);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_adjust);

/**
 * sdepot_ledger_lookup() - Read an entry or a note.
 * @ledger: The ledger.
 * @key: Names it.
 * @info: Filled in.
 *
 * Context: Any.
 * Return: 0 or -ENOENT.
 */
int sdepot_ledger_lookup(struct sdepot_ledger *ledger, unsigned long key,
			 struct sdepot_entry_info *info)
{
	const struct sdepot_entry *entry = sdepot_map_find(&ledger->live, key);
	struct sdepot_value value;

	if (!entry || !sdepot_map_read(entry, &value) || value.key != key)
		return -ENOENT;
	*info = (struct sdepot_entry_info){ value.size, value.word, value.tag };
	return 0;
}
EXPORT_SYMBOL_GPL(sdepot_ledger_lookup);

/**
 * sdepot_ledger_remove() - Remove an entry, if there is one.
 * @ledger: The ledger.
 * @key: Names it.
 *
 * Context: Any.
 * Return: Whether there was.
 */
bool sdepot_ledger_remove(struct sdepot_ledger *ledger, unsigned long key)
{
	struct sdepot_value value;

	return remove_entry(ledger, key, &value);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_remove);
