/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A partition is a hash table of its own: its buckets, its slots and their free lists, and the
 * lock under which it grows and shrinks. The low bits of a stack's hash pick its partition.
 * Within one, a slot is known by its sequence number. Number 0 is never used, and ends a chain.
 */
#ifndef _SDEPOT_PARTITION_H
#define _SDEPOT_PARTITION_H

#include <linux/cache.h>
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>

#include "../store/budget.h"
#include "../store/lanes.h"
#include "../store/locking.h"
#include "bucket.h"

#define SDEPOT_CHUNK_SLOTS	512
#define SDEPOT_CHUNK_BUCKETS	512
#define SDEPOT_RUN_SLOTS	32	/* neighbours that go on one free list: whole cache lines */

struct sdepot_slot {
	/*
	 * Where the record is. A vacant slot keeps its last place until it is put on a
	 * free list.
	 */
	u32 place;
	/* The generation of the slot's last id, and its references; see ids.h. */
	atomic_t state;
};

/* A partition grows and shrinks by these. Links lie apart, since a search passes many slots by. */
struct sdepot_chunk {
	struct sdepot_slot *slots;
	/* For each slot: the next in its chain or free list, and above that its tag. */
	u32 *links;
	/* Only the lower chunks have these; see sdepot_buckets_for(). */
	struct sdepot_bucket *buckets;
};

/* There is one for each lane. */
struct sdepot_free_list {
	atomic_t head;		/* a slot returns to the list only after a grace period */
	atomic_long_t taken;	/* slots ever taken from it */
	long given;		/* slots ever put on it; under the partition's lock */
} ____cacheline_aligned;

struct sdepot_partition {
	/*
	 * The directory, valid below @nr_slots. A larger one may replace it, so read this
	 * after learning of the slot or bucket. Chunks are freed after a grace period.
	 */
	struct sdepot_chunk __rcu *chunks;
	/* These change under @lock. */
	u32 nr_slots;
	u32 nr_buckets;		/* and under a bucket's lock */
	u32 peak_slots;
	u32 max_chunks;		/* room in the directory */
	/* These are constant. */
	u32 number;
	u32 max_slots;
	u32 nr_lists;
	struct sdepot_free_list *lists;
	bool seems_low;		/* a recent result of sdepot_partition_low() */

	atomic_t unused ____cacheline_aligned;	/* stacks with no references */
	/* Never held across an allocation, so a save from within reclaim can take it. */
	struct mutex lock;
	/* Earlier directories. They are small, and stay so that readers need no RCU. */
	struct sdepot_chunk *outgrown[4];
};

static __always_inline struct sdepot_chunk *sdepot_chunk(const struct sdepot_partition *p, size_t n)
{
	return &rcu_dereference_raw(p->chunks)[n];
}

static __always_inline struct sdepot_slot *sdepot_partition_slot(const struct sdepot_partition *p,
								 u32 seq)
{
	return &sdepot_chunk(p, seq / SDEPOT_CHUNK_SLOTS)->slots[seq % SDEPOT_CHUNK_SLOTS];
}

static __always_inline u32 *sdepot_link(const struct sdepot_partition *p, u32 seq)
{
	return &sdepot_chunk(p, seq / SDEPOT_CHUNK_SLOTS)->links[seq % SDEPOT_CHUNK_SLOTS];
}

static __always_inline struct sdepot_bucket *sdepot_bucket(const struct sdepot_partition *p, u32 n)
{
	return &sdepot_chunk(p, n / SDEPOT_CHUNK_BUCKETS)->buckets[n % SDEPOT_CHUNK_BUCKETS];
}

static __always_inline u32 sdepot_partition_nr_slots(const struct sdepot_partition *p)
{
	/* Pairs with sdepot_partition_extend(). */
	return smp_load_acquire(&p->nr_slots);
}

/*
 * The buckets that go with @nr_slots. A small partition has one for each slot, which makes hits
 * fastest. Then memory counts for more, and only every second chunk adds any.
 */
static inline u32 sdepot_buckets_for(u32 nr_slots)
{
	u32 chunks = nr_slots / SDEPOT_CHUNK_SLOTS;

	return min(chunks, chunks / 2 + 3) * SDEPOT_CHUNK_BUCKETS;
}

int sdepot_partition_init(struct sdepot_partition *p, u32 number, u32 max_slots,
			  struct sdepot_budget *budget);
void sdepot_partition_free(struct sdepot_partition *p);
u32 sdepot_partition_reserve(u32 nr_slots);
long sdepot_partition_nr_free(const struct sdepot_partition *p);
bool sdepot_partition_low(const struct sdepot_partition *p);
void sdepot_partition_measure(struct sdepot_partition *p);
bool sdepot_partition_plan(const struct sdepot_partition *p, const struct sdepot_budget *budget,
			   struct sdepot_growth *growth);
void sdepot_partition_extend(struct sdepot_partition *p, const struct sdepot_growth *growth);
void sdepot_partition_free_chunks(struct sdepot_partition *p, u32 end,
				  struct sdepot_budget *budget);

/* This CPU's first free list that has a slot now, or NULL. */
static __always_inline struct sdepot_free_list *sdepot_free_list(const struct sdepot_partition *p)
{
	u32 i = 0;

	do {
		struct sdepot_free_list *list = &p->lists[sdepot_lane(i, p->nr_lists)];

		if (atomic_read(&list->head))
			return list;
	} while (++i < p->nr_lists);
	return NULL;
}

/* Take a slot from @list or else another, or return 0. Issue it in the same RCU section. */
static __always_inline u32 sdepot_partition_take(struct sdepot_partition *p,
						 struct sdepot_free_list *list)
{
	sdepot_assert_rcu();
	do {
		/* Pairs with offer(). */
		int seq = atomic_read_acquire(&list->head);

		if (likely(seq) &&
		    likely(atomic_try_cmpxchg(&list->head, &seq, READ_ONCE(*sdepot_link(p, seq))))) {
			if (!(atomic_long_inc_return_relaxed(&list->taken) % SDEPOT_RUN_SLOTS))
				sdepot_partition_measure(p);
			return seq;
		}
	} while ((list = sdepot_free_list(p)));
	return 0;
}

#endif /* _SDEPOT_PARTITION_H */
