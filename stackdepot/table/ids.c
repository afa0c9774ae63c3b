// SPDX-License-Identifier: GPL-2.0
/*
 * A slot is taken from a free list, issued with an id, and vacated when its stack is
 * evicted. It returns to a free list once its old id cannot soon be issued again.
 */
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "ids.h"

#define BYTES_PER_SLOT	16	/* with its bucket; so the budget runs out before the ids do */
#define ID_SPACE	BIT_ULL(32)

#define for_each_partition(p, ids) \
	for ((p) = (ids)->partitions; (p) < (ids)->partitions + SDEPOT_PARTITIONS; (p)++)

static struct sdepot_partition *partition_of(struct sdepot_ids *ids, u32 n)
{
	return &ids->partitions[n % SDEPOT_PARTITIONS];
}

static unsigned long nr_taken(const struct sdepot_ids *ids)
{
	const struct sdepot_partition *p;
	unsigned long sum = 0;

	for_each_partition(p, ids)
		sum += atomic_long_read(&p->taken);
	return sum;
}

unsigned long sdepot_ids_count(const struct sdepot_ids *ids)
{
	unsigned long reclaimed = atomic_long_read_acquire(&ids->reclaimed);

	return nr_taken(ids) - reclaimed;
}

long sdepot_ids_unused(const struct sdepot_ids *ids)
{
	const struct sdepot_partition *p;
	long sum = 0;

	for_each_partition(p, ids)
		sum += atomic_read(&p->unused);
	/* The counters are updated after the slots, so the sum can dip below 0. */
	return max(sum, 0L);
}

static long free_in(const struct sdepot_partition *p)
{
	return READ_ONCE(p->given) - atomic_long_read(&p->taken);
}

long sdepot_ids_nr_free(const struct sdepot_ids *ids)
{
	const struct sdepot_partition *p;
	long sum = 0;

	for_each_partition(p, ids)
		sum += free_in(p);
	return sum;
}

/* How many slots to keep free in a table of @nr_slots. Their buckets also shorten the chains. */
static long reserve(const struct sdepot_ids *ids, u32 nr_slots)
{
	return min(clamp_t(u32, nr_slots / 2, SDEPOT_CHUNK_SLOTS, 4 * SDEPOT_CHUNK_SLOTS),
		   ids->mask / 16);
}

/* Test the partition of @hash first, to avoid reading the cache lines of the others. */
bool sdepot_ids_low(const struct sdepot_ids *ids, u32 hash)
{
	long want = reserve(ids, READ_ONCE(ids->nr_slots));

	return free_in(&ids->partitions[hash % SDEPOT_PARTITIONS]) * SDEPOT_PARTITIONS < want &&
	       sdepot_ids_nr_free(ids) < want;
}

/* The error for an @id that names no stack: -ESTALE if it may have been issued, else -ENOENT. */
int sdepot_ids_error(const struct sdepot_ids *ids, sdepot_id_t id)
{
	u32 n = id & ids->mask;

	if (!n || n >= READ_ONCE(ids->peak_slots) || !atomic_long_read(&ids->reclaimed))
		return -ENOENT;
	return id - n <= READ_ONCE(ids->generation) || READ_ONCE(ids->wrapped) ? -ESTALE : -ENOENT;
}

/*
 * Take a free slot, preferably from the partition of @hash, or return 0. Issue it in the
 * same RCU read-side section.
 */
u32 sdepot_ids_take(struct sdepot_ids *ids, u32 hash)
{
	u32 i;

	sdepot_assert_rcu();
	for (i = 0; i < SDEPOT_PARTITIONS; i++) {
		struct sdepot_partition *p = partition_of(ids, hash + i);
		/* Pairs with offer(). */
		int n = atomic_read_acquire(&p->free);

		while (n) {
			if (atomic_try_cmpxchg(&p->free, &n,
					       READ_ONCE(sdepot_slot(ids, n)->link))) {
				atomic_long_inc(&p->taken);
				return n;
			}
			n = atomic_read_acquire(&p->free);
		}
	}
	return 0;
}

sdepot_id_t sdepot_ids_issue(struct sdepot_ids *ids, u32 n, u32 place, bool counted)
{
	struct sdepot_slot *slot = sdepot_slot(ids, n);
	u32 generation = READ_ONCE(ids->generation);

	sdepot_assert_rcu();
	WRITE_ONCE(slot->place, place);
	/* Pairs with sdepot_ids_at(). */
	atomic_set_release(&slot->state, generation | (counted ? SDEPOT_UNUSED + 1 : ids->mask));
	return generation | n;
}

/* The part of sdepot_ids_get() that writes to the slot. */
sdepot_id_t sdepot_ids_get_slow(struct sdepot_ids *ids, u32 n, bool counted)
{
	atomic_t *state = &sdepot_slot(ids, n)->state;
	int old = atomic_read(state);
	u32 refs;

	sdepot_assert_rcu();
	do {
		refs = old & ids->mask;
		if (refs == SDEPOT_VACANT)
			return 0;
	} while (refs != ids->mask &&
		 !atomic_try_cmpxchg(state, &old, counted ? old + 1U : old | ids->mask));

	if (refs == SDEPOT_UNUSED)
		atomic_dec(&partition_of(ids, n)->unused);
	else if (counted && refs == ids->mask - 1)
		atomic_long_inc(&ids->saturated);
	return (old & ~ids->mask) | n;
}

/* Drop a reference, and return whether there was one. */
bool sdepot_ids_put(struct sdepot_ids *ids, u32 n)
{
	atomic_t *state = &sdepot_slot(ids, n)->state;
	int old = atomic_read(state);
	u32 refs;

	sdepot_assert_rcu();
	do {
		refs = old & ids->mask;
		if (refs <= SDEPOT_UNUSED)
			return false;
	} while (refs != ids->mask && !atomic_try_cmpxchg(state, &old, old - 1));

	if (refs == SDEPOT_UNUSED + 1)
		atomic_inc(&partition_of(ids, n)->unused);
	return true;
}

/* Vacate slot @n if its stack has no references. The caller holds its bucket's lock. */
bool sdepot_ids_vacate(struct sdepot_ids *ids, u32 n)
{
	atomic_t *state = &sdepot_slot(ids, n)->state;
	int old = (atomic_read(state) & ~ids->mask) | SDEPOT_UNUSED;

	lockdep_assert_once(sdepot_bucket_any_held());
	if (!atomic_try_cmpxchg(state, &old, old - SDEPOT_UNUSED))
		return false;
	atomic_dec(&partition_of(ids, n)->unused);
	atomic_long_inc(&ids->reclaimed);
	return true;
}

/*
 * A reclaimed id must not be issued again within 2^24 inserts, and a trimmed table forgets
 * which ids it issued. So all new ids share one generation, which wraps around, and a
 * vacant slot is not reused while its last generation is less than half a cycle ahead of
 * the current one.
 */
static bool reusable(const struct sdepot_ids *ids, u32 n)
{
	const struct sdepot_slot *slot = sdepot_slot(ids, n);
	u32 state = atomic_read(&slot->state);

	return n && !(state & ids->mask) &&
	       (!READ_ONCE(slot->place) || state - ids->generation > ID_SPACE / 2);
}

/*
 * Advance the generation, unless that would be too fast. Each advance is charged one
 * insert for every 64 slots that an id can name, and the charges may run ahead of the real
 * inserts by a quarter of a cycle. Half a cycle therefore takes at least 2^24 inserts.
 */
static void next_generation(struct sdepot_ids *ids)
{
	unsigned long taken = nr_taken(ids), step = (ids->mask + 1) / 64;

	if ((long)(taken - ids->inserts_spent) > 0)
		ids->inserts_spent = taken;
	if (ids->inserts_spent + step - taken > ID_SPACE / 4 / 64)
		return;
	ids->inserts_spent += step;
	WRITE_ONCE(ids->generation, ids->generation + ids->mask + 1);
	if (!ids->generation)
		WRITE_ONCE(ids->wrapped, true);
}

/*
 * Put the reusable slots of partition @i from @from up to @to on its free list. None of
 * them may be on it already.
 */
static void offer(struct sdepot_ids *ids, u32 i, u32 from, u32 to)
{
	struct sdepot_partition *p = &ids->partitions[i];
	struct sdepot_slot *last = NULL;
	u32 first = 0, count = 0;
	int old;

	for (; to > from; to -= SDEPOT_PARTITIONS) {
		u32 n = to - SDEPOT_PARTITIONS + i;
		struct sdepot_slot *slot = sdepot_slot(ids, n);

		if (!(to % SDEPOT_CHUNK_SLOTS))
			cond_resched();
		if (!reusable(ids, n))
			continue;
		WRITE_ONCE(slot->place, 0);
		WRITE_ONCE(slot->link, first);
		first = n;
		last = last ?: slot;
		count++;
	}
	if (!count)
		return;

	old = atomic_read(&p->free);
	do {
		WRITE_ONCE(last->link, old);
	} while (!atomic_try_cmpxchg(&p->free, &old, first));
	WRITE_ONCE(p->given, p->given + count);
}

static void offer_all(struct sdepot_ids *ids, u32 from, u32 to)
{
	u32 i;

	for (i = 0; i < SDEPOT_PARTITIONS; i++)
		offer(ids, i, from, to);
}

/* Add the slots of zeroed @chunk. */
void sdepot_ids_extend(struct sdepot_ids *ids, struct sdepot_chunk *chunk)
{
	u32 from = ids->nr_slots, to = from + SDEPOT_CHUNK_SLOTS;

	lockdep_assert_held(ids->refill_lock);
	ids->chunks[from / SDEPOT_CHUNK_SLOTS] = chunk;
	/* Pairs with sdepot_ids_nr_slots(). */
	smp_store_release(&ids->nr_slots, to);
	WRITE_ONCE(ids->peak_slots, max(ids->peak_slots, to));
	offer_all(ids, from, to);
}

/*
 * The smallest size, at least @least, that covers every slot that is not reusable, plus a
 * reserve.
 */
static u32 slots_needed(const struct sdepot_ids *ids, u32 least)
{
	u32 busy = 0, n;

	for (n = 0; n < ids->nr_slots; n++) {
		if (!reusable(ids, n)) {
			busy++;
			least = max(least, n + 1);
		}
		if (!(n % SDEPOT_CHUNK_SLOTS))
			cond_resched();
	}
	least = max_t(u32, least, busy + reserve(ids, 2 * busy));
	return min_t(u32, round_up(least, SDEPOT_CHUNK_SLOTS), ids->nr_slots);
}

/*
 * Rebuild the free lists, lowest slot first, to include the vacated slots. Return how many
 * slots the table should keep. The rest are on no list, so sdepot_ids_trim() can free
 * them.
 */
u32 sdepot_ids_recycle(struct sdepot_ids *ids)
{
	const u32 half = SDEPOT_PARTITIONS / 2;
	u32 limit, keep, first, i;

	lockdep_assert_held(ids->refill_lock);
	next_generation(ids);
	limit = slots_needed(ids, 0);

	/* Half of the partitions at a time, while saves draw on the others. */
	for (first = 0; first < SDEPOT_PARTITIONS; first += half) {
		for (i = first; i < first + half; i++)
			atomic_set(&ids->partitions[i].free, 0);
		synchronize_rcu_expedited();
		for (i = first; i < first + half; i++) {
			struct sdepot_partition *p = &ids->partitions[i];

			WRITE_ONCE(p->given, atomic_long_read(&p->taken));
			offer(ids, i, 0, limit);
		}
	}

	/* Meanwhile, saves may have taken slots above the limit. */
	keep = slots_needed(ids, limit);
	offer_all(ids, limit, keep);
	return keep;
}

/* Free the slots from @nr_slots up. The table must have stopped using their buckets. */
void sdepot_ids_trim(struct sdepot_ids *ids, u32 nr_slots, struct sdepot_budget *budget)
{
	u32 end = ids->nr_slots, n;

	lockdep_assert_held(ids->refill_lock);
	if (nr_slots == end)
		return;
	/* Pairs with sdepot_ids_nr_slots(). */
	smp_store_release(&ids->nr_slots, nr_slots);
	synchronize_rcu_expedited();
	for (n = nr_slots; n < end; n += SDEPOT_CHUNK_SLOTS)
		sdepot_budget_free(budget, ids->chunks[n / SDEPOT_CHUNK_SLOTS],
				   sizeof(struct sdepot_chunk));
}

/* The first refill adds the first chunk. */
int sdepot_ids_init(struct sdepot_ids *ids, struct sdepot_budget *budget,
		    struct mutex *refill_lock)
{
	size_t max_slots = roundup_pow_of_two(budget->max / BYTES_PER_SLOT);

	ids->refill_lock = refill_lock;
	ids->mask = max_slots - 1;
	ids->chunks = sdepot_budget_zalloc(budget, max_slots / SDEPOT_CHUNK_SLOTS * sizeof(void *),
					   GFP_KERNEL);
	return ids->chunks ? 0 : -ENOMEM;
}

void sdepot_ids_free(struct sdepot_ids *ids)
{
	u32 i;

	for (i = 0; i < ids->nr_slots / SDEPOT_CHUNK_SLOTS; i++)
		kvfree(ids->chunks[i]);
	kvfree(ids->chunks);
}
