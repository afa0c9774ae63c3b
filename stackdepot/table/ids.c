// SPDX-License-Identifier: GPL-2.0
/*
 * A slot is taken from a free list, issued with an id, and vacated when its stack is
 * evicted. It returns to a free list once its old id cannot soon be issued again.
 */
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "ids.h"

#define BYTES_PER_STACK		16	/* at least; so the budget runs out before the ids do */
#define BYTES_PER_PARTITION	SZ_128K	/* of budget; each has a chunk that is partly empty */
#define ID_SPACE		BIT_ULL(32)

static unsigned long nr_taken(const struct sdepot_ids *ids)
{
	const struct sdepot_partition *p;
	unsigned long sum = 0;
	u32 i;

	sdepot_for_each_partition(p, ids)
		for (i = 0; i < p->nr_lists; i++)
			sum += atomic_long_read(&p->lists[i].taken);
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

	sdepot_for_each_partition(p, ids)
		sum += atomic_read(&p->unused);
	/* The counters are updated after the slots, so the sum can dip below 0. */
	return max(sum, 0L);
}

/* Every slot number is below this. Partitions differ in size, so not all below it exist. */
u32 sdepot_ids_end(const struct sdepot_ids *ids)
{
	const struct sdepot_partition *p;
	u32 largest = 0;

	sdepot_for_each_partition(p, ids)
		largest = max(largest, sdepot_partition_nr_slots(p));
	return largest << ids->partition_bits;
}

/* The error for an @id that names no stack: -ESTALE if it may have been issued, else -ENOENT. */
int sdepot_ids_error(const struct sdepot_ids *ids, sdepot_id_t id)
{
	u32 seq = sdepot_seq(ids, id), generation = id & ~ids->mask;

	if (!seq || seq >= READ_ONCE(sdepot_partition(ids, id)->peak_slots) ||
	    !atomic_long_read(&ids->reclaimed))
		return -ENOENT;
	return generation <= READ_ONCE(ids->generation) || READ_ONCE(ids->wrapped) ? -ESTALE :
										      -ENOENT;
}

/* Vacate slot number @n if its stack has no references. The caller holds its bucket's lock. */
bool sdepot_ids_vacate(struct sdepot_ids *ids, u32 n)
{
	atomic_t *state = &sdepot_slot(ids, n)->state;
	int old = (atomic_read(state) & ~ids->mask) | SDEPOT_UNUSED;

	lockdep_assert_once(sdepot_bucket_any_held());
	if (!atomic_try_cmpxchg(state, &old, old - SDEPOT_UNUSED))
		return false;
	atomic_dec(&sdepot_partition(ids, n)->unused);
	atomic_long_inc(&ids->reclaimed);
	return true;
}

/*
 * A reclaimed id must not be issued again within 2^24 inserts, and a trimmed partition forgets
 * which ids it issued. So all new ids share one generation, which wraps around, and a
 * vacant slot is not reused while its last generation is less than half a cycle ahead of
 * the current one.
 */
static bool reusable(const struct sdepot_ids *ids, const struct sdepot_slot *slot)
{
	u32 state = atomic_read(&slot->state);

	return !(state & ids->mask) &&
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
 * The free lists take turns at runs of slots. Give list @i the reusable slots of its runs from
 * @from up to @to, lowest first. None of them may be on it already.
 */
static void offer(struct sdepot_ids *ids, struct sdepot_partition *p, u32 i, u32 from, u32 to)
{
	struct sdepot_free_list *list = &p->lists[i];
	u32 first = 0, *last = &first, count = 0, run, j;
	int old;

	lockdep_assert_held(&p->lock);
	for (run = from + i * SDEPOT_RUN_SLOTS; run < to; run += p->nr_lists * SDEPOT_RUN_SLOTS) {
		struct sdepot_slot *slots = sdepot_partition_slot(p, run);
		u32 *links = sdepot_link(p, run);

		for (j = !run; j < SDEPOT_RUN_SLOTS; j++) {
			if (!reusable(ids, &slots[j]))
				continue;
			WRITE_ONCE(slots[j].place, 0);
			WRITE_ONCE(*last, run + j);
			last = &links[j];
			count++;
		}
		cond_resched();
	}
	if (!count)
		return;

	old = atomic_read(&list->head);
	do {
		WRITE_ONCE(*last, old);
	} while (!atomic_try_cmpxchg(&list->head, &old, first));
	WRITE_ONCE(list->given, list->given + count);
}

/* Put the reusable slots of some whole chunks on the free lists. */
void sdepot_ids_offer(struct sdepot_ids *ids, struct sdepot_partition *p, u32 from, u32 to)
{
	u32 i;

	for (i = 0; i < p->nr_lists; i++)
		offer(ids, p, i, from, to);
}

/*
 * The smallest size, at least @least, that covers every slot that is not reusable, plus a
 * reserve.
 */
static u32 slots_needed(const struct sdepot_ids *ids, const struct sdepot_partition *p, u32 least)
{
	u32 busy = 1, seq;

	for (seq = 1; seq < p->nr_slots; seq++) {
		if (!reusable(ids, sdepot_partition_slot(p, seq))) {
			busy++;
			least = max(least, seq + 1);
		}
		if (!(seq % SDEPOT_CHUNK_SLOTS))
			cond_resched();
	}
	least = max(least, busy + sdepot_partition_reserve(2 * busy));
	return min_t(u32, round_up(least, SDEPOT_CHUNK_SLOTS), p->nr_slots);
}

/* Rebuild every second free list, from list @first on, out of the slots below @limits. */
static void rebuild_lists(struct sdepot_ids *ids, u32 first, const u32 *limits)
{
	struct sdepot_partition *p;
	u32 i;

	sdepot_for_each_partition(p, ids)
		for (i = first; i < p->nr_lists; i += 2)
			atomic_set(&p->lists[i].head, 0);
	synchronize_rcu_expedited();
	sdepot_for_each_partition(p, ids) {
		for (i = first; i < p->nr_lists; i += 2) {
			WRITE_ONCE(p->lists[i].given, atomic_long_read(&p->lists[i].taken));
			offer(ids, p, i, 0, limits[p->number]);
		}
	}
}

/*
 * Rebuild the free lists to include the vacated slots, and set @keep to how many slots each
 * partition should keep. The rest are on no list, and so can be freed. The caller holds the
 * rewrite lock and that of every partition, so that they can share the grace periods.
 */
void sdepot_ids_recycle(struct sdepot_ids *ids, u32 keep[SDEPOT_MAX_PARTITIONS])
{
	struct sdepot_partition *p;

	next_generation(ids);
	sdepot_for_each_partition(p, ids)
		keep[p->number] = slots_needed(ids, p, 0);

	/* Half of the lists at a time, while saves draw on the others. */
	rebuild_lists(ids, 0, keep);
	rebuild_lists(ids, 1, keep);

	/* Meanwhile, saves may have taken slots above the limit. */
	sdepot_for_each_partition(p, ids) {
		u32 limit = keep[p->number];

		keep[p->number] = slots_needed(ids, p, limit);
		sdepot_ids_offer(ids, p, limit, keep[p->number]);
	}
}

int sdepot_ids_init(struct sdepot_ids *ids, struct sdepot_budget *budget)
{
	u32 bits = ilog2(clamp_t(size_t, budget->max / BYTES_PER_PARTITION, 1,
				 SDEPOT_MAX_PARTITIONS)), i;
	int err = 0;

	ids->mask = roundup_pow_of_two(budget->max / BYTES_PER_STACK) - 1;
	ids->partition_bits = bits;
	ids->partition_mask = BIT(bits) - 1;
	ids->partitions = sdepot_budget_zalloc(budget, sizeof(*ids->partitions) << bits, GFP_KERNEL);
	if (!ids->partitions)
		return -ENOMEM;
	for (i = 0; i < BIT(bits) && !err; i++)
		err = sdepot_partition_init(&ids->partitions[i], i, (ids->mask + 1) >> bits, budget);
	return err;
}

void sdepot_ids_free(struct sdepot_ids *ids)
{
	struct sdepot_partition *p;

	if (!ids->partitions)
		return;
	sdepot_for_each_partition(p, ids)
		sdepot_partition_free(p);
	kvfree(ids->partitions);
}
