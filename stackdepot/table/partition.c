// SPDX-License-Identifier: GPL-2.0
/* A partition's memory, and taking slots from its reserve. */
#include <linux/minmax.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "partition.h"

#define FIRST_DIRECTORY	21	/* chunks; 512 bytes */
#define DIRECTORY_STEP	8	/* so the largest budget outgrows four */

/* The allocations of a growth. */
enum { SLOTS, LINKS, BUCKETS, DIRECTORY };

/* What a partition of @nr_slots allocates to add a chunk, apart from a directory. */
static struct sdepot_growth chunk_after(u32 nr_slots)
{
	u32 buckets = sdepot_buckets_for(nr_slots + SDEPOT_CHUNK_SLOTS) - sdepot_buckets_for(nr_slots);

	return (struct sdepot_growth){
		.size[SLOTS]	= SDEPOT_CHUNK_SLOTS * sizeof(struct sdepot_slot),
		.size[LINKS]	= SDEPOT_CHUNK_SLOTS * sizeof(u32),
		.size[BUCKETS]	= buckets * sizeof(struct sdepot_bucket),
	};
}

/* The chunk that holds the buckets which were added after @nr_slots. */
static struct sdepot_chunk *buckets_after(const struct sdepot_partition *p, u32 nr_slots)
{
	return sdepot_chunk(p, sdepot_buckets_for(nr_slots) / SDEPOT_CHUNK_BUCKETS);
}

/* How many slots to keep free when there are @nr_slots. Eight partitions keep over a thousand. */
u32 sdepot_partition_reserve(u32 nr_slots)
{
	return clamp_t(u32, nr_slots / 64, 160, SDEPOT_CHUNK_SLOTS);
}

long sdepot_partition_nr_free(const struct sdepot_partition *p)
{
	long nr_free = 0;
	u32 i;

	for (i = 0; i < p->nr_lists; i++)
		nr_free += READ_ONCE(p->lists[i].given) - atomic_long_read(&p->lists[i].taken);
	return nr_free;
}

bool sdepot_partition_low(const struct sdepot_partition *p)
{
	return sdepot_partition_nr_free(p) < (long)sdepot_partition_reserve(READ_ONCE(p->nr_slots));
}

/* Measuring reads every list's cache line, so inserts do it only now and then. */
void sdepot_partition_measure(struct sdepot_partition *p)
{
	bool low = sdepot_partition_low(p);

	if (READ_ONCE(p->seems_low) != low)
		WRITE_ONCE(p->seems_low, low);
}

/* Plan the next chunk. Return false if the budget or the ids allow none. */
bool sdepot_partition_plan(const struct sdepot_partition *p, const struct sdepot_budget *budget,
			   struct sdepot_growth *growth)
{
	u32 nr_slots = READ_ONCE(p->nr_slots), nr_chunks = READ_ONCE(p->max_chunks);

	*growth = chunk_after(nr_slots);
	if (nr_slots == p->max_slots || sdepot_budget_room(budget) < sdepot_growth_cost(growth))
		return false;
	if (nr_slots / SDEPOT_CHUNK_SLOTS == nr_chunks) {
		nr_chunks = min_t(u32, nr_chunks * DIRECTORY_STEP ?: FIRST_DIRECTORY,
				  p->max_slots / SDEPOT_CHUNK_SLOTS);
		growth->size[DIRECTORY] = nr_chunks * sizeof(struct sdepot_chunk);
		/* A large directory must not keep stacks from filling the budget. */
		growth->overdraft = sdepot_cost(growth->size[DIRECTORY]);
	}
	return sdepot_growth_cost(growth) <= budget->max - sdepot_budget_used(budget);
}

static void replace_directory(struct sdepot_partition *p, struct sdepot_chunk *new, size_t size)
{
	struct sdepot_chunk *old = rcu_dereference_raw(p->chunks), **keep = p->outgrown;

	if (old) {
		memcpy(new, old, p->max_chunks * sizeof(*old));
		while (*keep)
			keep++;
		*keep = old;
	}
	rcu_assign_pointer(p->chunks, new);
	WRITE_ONCE(p->max_chunks, size / sizeof(*new));
}

/* Add the chunk in @growth. Its slots are on no list yet, and its buckets not in use. */
void sdepot_partition_extend(struct sdepot_partition *p, const struct sdepot_growth *growth)
{
	u32 nr_slots = p->nr_slots + SDEPOT_CHUNK_SLOTS;
	struct sdepot_chunk *chunk;

	lockdep_assert_held(&p->lock);
	if (growth->mem[DIRECTORY])
		replace_directory(p, growth->mem[DIRECTORY], growth->size[DIRECTORY]);
	chunk = sdepot_chunk(p, p->nr_slots / SDEPOT_CHUNK_SLOTS);
	chunk->slots = growth->mem[SLOTS];
	chunk->links = growth->mem[LINKS];
	if (growth->mem[BUCKETS])
		buckets_after(p, p->nr_slots)->buckets = growth->mem[BUCKETS];
	/* Pairs with sdepot_partition_nr_slots(). */
	smp_store_release(&p->nr_slots, nr_slots);
	WRITE_ONCE(p->peak_slots, max(p->peak_slots, nr_slots));
}

/* Free what was added after @nr_slots, and return it. */
static struct sdepot_growth free_chunk(const struct sdepot_partition *p, u32 nr_slots)
{
	const struct sdepot_chunk *chunk = sdepot_chunk(p, nr_slots / SDEPOT_CHUNK_SLOTS);
	struct sdepot_growth growth = chunk_after(nr_slots);

	growth.mem[SLOTS] = chunk->slots;
	growth.mem[LINKS] = chunk->links;
	if (growth.size[BUCKETS])
		growth.mem[BUCKETS] = buckets_after(p, nr_slots)->buckets;
	sdepot_growth_free(&growth);
	return growth;
}

/* Free the chunks up to slot @end, a grace period after @nr_slots was lowered from there. */
void sdepot_partition_free_chunks(struct sdepot_partition *p, u32 end, struct sdepot_budget *budget)
{
	u32 seq;

	lockdep_assert_held(&p->lock);
	for (seq = p->nr_slots; seq < end; seq += SDEPOT_CHUNK_SLOTS) {
		struct sdepot_growth freed = free_chunk(p, seq);

		sdepot_growth_refund(budget, &freed);
	}
}

/* The first refill adds the first chunk. */
int sdepot_partition_init(struct sdepot_partition *p, u32 number, u32 max_slots,
			  struct sdepot_budget *budget)
{
	mutex_init(&p->lock);
	p->number = number;
	p->max_slots = max_slots;
	p->nr_buckets = SDEPOT_CHUNK_BUCKETS;
	/* At least two, so that saves have one while reclaim rebuilds another. */
	p->nr_lists = max(sdepot_nr_lanes(), 2U);
	p->lists = sdepot_budget_zalloc(budget, p->nr_lists * sizeof(*p->lists), GFP_KERNEL);
	return p->lists ? 0 : -ENOMEM;
}

void sdepot_partition_free(struct sdepot_partition *p)
{
	u32 n;

	for (n = 0; n < p->nr_slots; n += SDEPOT_CHUNK_SLOTS)
		free_chunk(p, n);
	for (n = 0; n < ARRAY_SIZE(p->outgrown); n++)
		kvfree(p->outgrown[n]);
	kvfree(rcu_dereference_raw(p->chunks));
	kvfree(p->lists);
}
