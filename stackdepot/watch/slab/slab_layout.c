// SPDX-License-Identifier: GPL-2.0
/*
 * Most offsets are found by experiment, on two caches of our own whose members are known by
 * their values. Sheaves and kfree_rcu()'s pages cannot be reached that way, so theirs come
 * from BTF.
 */
#include <linux/gcd.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/swab.h>

#include "../compat.h"
#include "../peek.h"
#include "btf.h"
#include "slab_layout.h"

#define NR_OBJECTS	160	/* several slabs, so that the first is no CPU's current one */
#define CACHE_BYTES	512	/* of struct kmem_cache: all that we look for is this near its start */

struct slab_layout slab_layout __read_mostly;

struct sample {
	const char *name;
	unsigned int object_size;	/* odd, unlike any other member */
	void (*ctor)(void *object);	/* it moves the free pointer, and so changes the size */

	struct kmem_cache *cache;
	void *objects[NR_OBJECTS];
	struct page *slab;		/* of the first object, with at least two free ones */
	unsigned long size;		/* from one object to the next */
};

static void construct(void *object)
{
}

static bool in_slab(const struct sample *sample, unsigned long addr)
{
	return addr - (unsigned long)page_address(sample->slab) < page_size(sample->slab) &&
	       !((long)(addr - (unsigned long)sample->objects[0]) % (long)sample->size);
}

static int sample_fill(struct sample *sample)
{
	unsigned int freed = 0, i;

	sample->cache = kmem_cache_create(sample->name, sample->object_size, 0, SLAB_NO_MERGE,
					  sample->ctor);
	for (i = 0; i < NR_OBJECTS; i++) {
		sample->objects[i] = sample->cache ? kmem_cache_alloc(sample->cache, GFP_KERNEL) : NULL;
		if (!sample->objects[i])
			return -ENOMEM;
	}
	/* KFENCE gives an occasional object a page of its own. */
	if (virt_to_head_page(sample->objects[0]) != virt_to_head_page(sample->objects[1]))
		swap(sample->objects[0], sample->objects[2]);
	sample->slab = virt_to_head_page(sample->objects[0]);
	for (i = 1; i < NR_OBJECTS; i++)
		if (virt_to_head_page(sample->objects[i]) == sample->slab)
			sample->size = gcd(sample->size,
					   abs(sample->objects[i] - sample->objects[0]));
	for (i = 1; i < NR_OBJECTS && freed < 2; i++) {
		if (virt_to_head_page(sample->objects[i]) == sample->slab) {
			kmem_cache_free(sample->cache, sample->objects[i]);
			sample->objects[i] = NULL;
			freed++;
		}
	}
	/* This sends them from any per-CPU cache or quarantine back to the slab's own list. */
	kmem_cache_shrink(sample->cache);
	return freed == 2 ? 0 : -EINVAL;
}

static void sample_free(struct sample *sample)
{
	unsigned int i;

	for (i = 0; i < NR_OBJECTS; i++)
		if (sample->objects[i])
			kmem_cache_free(sample->cache, sample->objects[i]);
	kmem_cache_destroy(sample->cache);
}

static unsigned long word_in(const void *base, int offset)
{
	return offset < 0 ? 0 : peek_word((unsigned long)base + offset);
}

static u32 u32_in(const void *base, int offset)
{
	u32 value;

	return peek(&value, base + offset) ? value : 0;
}

/* Each of these says whether its member of @sample can be at @offset. */
static bool is_slab_cache(struct sample *sample, int offset)
{
	return word_in(sample->slab, offset) == (unsigned long)sample->cache;
}

static bool is_freelist(struct sample *sample, int offset)
{
	return in_slab(sample, word_in(sample->slab, offset));
}

static bool is_name(struct sample *sample, int offset)
{
	char name[16];

	/* The cache has a copy, unless the name is in the kernel's own image. */
	return peek(&name, word_in(sample->cache, offset)) && !strncmp(name, sample->name, sizeof(name));
}

static bool is_object_size(struct sample *sample, int offset)
{
	return u32_in(sample->cache, offset) == sample->object_size;
}

static bool is_size(struct sample *sample, int offset)
{
	return u32_in(sample->cache, offset) == sample->size;
}

/* Whether the first free object leads to another, if its link is read in this way. */
static bool decodes(struct sample *sample, int offset, int random)
{
	unsigned long first = word_in(sample->slab, slab_layout.slab.freelist);
	unsigned long link = first + u32_in(sample->cache, offset), next;

	if (link - first >= sample->size)
		return false;
	next = peek_word(link) ^ (random < 0 ? 0 : word_in(sample->cache, random) ^ swab(link));
	return next != first && in_slab(sample, next);
}

static bool is_offset(struct sample *sample, int offset)
{
	int random;

	if (!IS_ENABLED(CONFIG_SLAB_FREELIST_HARDENED))
		return decodes(sample, offset, -1);
	for (random = 0; random < CACHE_BYTES; random += sizeof(long))
		if (decodes(sample, offset, random))
			return true;
	return false;
}

static bool is_random(struct sample *sample, int offset)
{
	return decodes(sample, slab_layout.cache.offset, offset);
}

/* An object that is freed to the CPU's current slab heads that CPU's list. */
static bool is_cpu_slab(struct sample *sample, int offset)
{
	unsigned long percpu = word_in(sample->cache, offset);
	bool found = false;
	void *object;
	int tries, cpu;

	for (tries = 0; tries < 3 && !found; tries++) {
		object = kmem_cache_alloc(sample->cache, GFP_KERNEL);
		if (!object)
			break;
		kmem_cache_free(sample->cache, object);
		for_each_online_cpu(cpu)
			found |= peek_word(percpu + per_cpu_offset(cpu)) == (unsigned long)object;
	}
	return found;
}

/* The first offset below @limit that fits both samples, or -1. */
static int find(struct sample *samples, bool (*fits)(struct sample *sample, int offset), int step,
		int limit)
{
	int offset;

	for (offset = 0; offset < limit; offset += step)
		if (fits(&samples[0], offset) && fits(&samples[1], offset))
			return offset;
	return -1;
}

static int experiment(struct sample *samples)
{
	struct slab_layout *at = &slab_layout;

	at->slab.cache = find(samples, is_slab_cache, sizeof(long), sizeof(struct page));
	at->slab.freelist = find(samples, is_freelist, sizeof(long), sizeof(struct page));
	at->cache.name = find(samples, is_name, sizeof(long), CACHE_BYTES);
	at->cache.object_size = find(samples, is_object_size, sizeof(u32), CACHE_BYTES);
	at->cache.size = find(samples, is_size, sizeof(u32), CACHE_BYTES);
	at->cache.offset = find(samples, is_offset, sizeof(u32), CACHE_BYTES);
	if ((at->slab.cache | at->slab.freelist | at->cache.name | at->cache.object_size |
	     at->cache.size | at->cache.offset) < 0)
		return -EINVAL;
	at->cache.random = IS_ENABLED(CONFIG_SLAB_FREELIST_HARDENED) ?
				   find(samples, is_random, sizeof(long), CACHE_BYTES) : -1;
	/* cpu_slab may be absent. Find it last, since its test uses up the free objects. */
	at->cache.cpu_slab = find(samples, is_cpu_slab, sizeof(long), 4 * sizeof(long));
	return 0;
}

/* Fail only for missing sheaf offsets. Without kfree_rcu()'s, a scan may just miss some leaks. */
static int ask_btf(void)
{
	struct slab_layout *at = &slab_layout;
	const struct btf_query queries[] = {
		{ "kmem_cache",			"cpu_sheaves",	 &at->sheaves_of_cache.cpu_sheaves },
		{ "kmem_cache",			"per_node",	 &at->sheaves_of_cache.per_node },
		{ "kmem_cache",			"node",		 &at->sheaves_of_cache.node },
		{ "slub_percpu_sheaves",	"main",		 &at->cpu_sheaves.main },
		{ "slub_percpu_sheaves",	"spare",	 &at->cpu_sheaves.spare },
		{ "slub_percpu_sheaves",	"rcu_free",	 &at->cpu_sheaves.rcu_free },
		{ "kmem_cache_per_node_ptrs",	"barn",		 &at->barn.in_per_node },
		{ "kmem_cache_node",		"barn",		 &at->barn.in_node },
		{ "node_barn",			"sheaves_full",	 &at->barn.full },
		{ "node_barn",			"sheaves_empty", &at->barn.empty },
		{ "node_barn",			"sheaf_partial", &at->barn.partial },
		{ "slab_sheaf",			"cache",	 &at->sheaf.cache },
		{ "slab_sheaf",			"size",		 &at->sheaf.size },
		{ "slab_sheaf",			"objects",	 &at->sheaf.objects },
		{ NULL,				"krc",		 &at->batches.krc },
		{ NULL,				"kstat",	 &at->batches.kstat },
		{ "kfree_rcu_cpu",		"bkvcache",	 &at->batches.spare },
		{ "kfree_rcu_cpu",		"bulk_head",	 &at->batches.list },
		{ "kfree_rcu_cpu",		"bkvhead",	 &at->batches.chain },
		{ "kvfree_rcu_bulk_data",	"next",		 &at->batches.next },
	};

	btf_find_offsets(queries, ARRAY_SIZE(queries));
	if (!__is_defined(SDEPOT_HAS_SHEAVES))
		return 0;
	return (at->sheaves_of_cache.cpu_sheaves | at->cpu_sheaves.main | at->cpu_sheaves.spare |
		(at->barn.in_per_node & at->barn.in_node) | at->barn.full | at->barn.empty |
		at->sheaf.cache | at->sheaf.size | at->sheaf.objects) < 0 ? -EINVAL : 0;
}

int slab_layout_find(void)
{
	struct sample *samples = kcalloc(2, sizeof(*samples), GFP_KERNEL);
	int err;

	if (!samples)
		return -ENOMEM;
	samples[0].name = "sdepot_sample_a";
	samples[0].object_size = 301;
	samples[1].name = "sdepot_sample_b";
	samples[1].object_size = 411;
	samples[1].ctor = construct;
	err = sample_fill(&samples[0]) ?: sample_fill(&samples[1]) ?: experiment(samples);
	sample_free(&samples[0]);
	sample_free(&samples[1]);
	kfree(samples);
	return err ?: ask_btf();
}
