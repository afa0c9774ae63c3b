// SPDX-License-Identifier: GPL-2.0
/*
 * A free slab object keeps the pointers that it last held, and would make a leak seem held.
 * So would the slots of a sheaf whose objects have been handed out.
 */
#include <linux/kasan.h>
#include <linux/nodemask.h>
#include <linux/poison.h>
#include <linux/slab.h>
#include <linux/swab.h>

#include "../peek.h"
#include "slab.h"
#include "slab_layout.h"

#define MAX_SHEAVES	64	/* on one list of a barn */
#define MAX_IN_SHEAF	512

static const struct slab_layout *const at = &slab_layout;

static bool is_known __ro_after_init;

/* Unless this is true, the other calls give nonsense. */
bool slab_is_known(void)
{
	return is_known;
}

static unsigned long word_at(unsigned long base, int offset)
{
	return base && offset >= 0 ? peek_word(base + offset) : 0;
}

static u32 u32_at(unsigned long base, int offset)
{
	u32 value;

	return base && peek(&value, base + offset) ? value : 0;
}

static struct page *slab_of(unsigned long addr)
{
	struct page *page = virt_addr_valid((void *)addr) ? page_behind(addr) : NULL;

	page = page ? compound_head(page) : NULL;
	return page && PageSlab(page) ? page : NULL;
}

static unsigned long cache_of(const struct page *slab)
{
	return word_at((unsigned long)slab, at->slab.cache);
}

/* The cache that @addr is in, or 0 outside a slab. */
unsigned long slab_cache_at(unsigned long addr)
{
	return cache_of(slab_of(addr));
}

/* The name of the cache that @addr is in. Merged caches have the name of the first. */
bool slab_name_of(unsigned long addr, char name[SLAB_NAME_LEN])
{
	peek_string(name, word_at(slab_cache_at(addr), at->cache.name), SLAB_NAME_LEN);
	return *name;
}

/* The place of the object that @addr is in, with any red zones. It is empty outside a slab. */
struct sdepot_range slab_object_around(unsigned long addr)
{
	const struct page *slab = slab_of(addr);
	unsigned long size = u32_at(cache_of(slab), at->cache.size);

	if (!size)
		return (struct sdepot_range){};
	return (struct sdepot_range){ addr - (addr - (unsigned long)page_address(slab)) % size, size };
}

/* What the allocator returned for the object that @addr is in, or 0 outside a slab. */
unsigned long slab_object_start(unsigned long addr)
{
	unsigned long start = slab_object_around(addr).start;

	while (start && start < addr && peek_word(start) == REPEAT_BYTE(SLUB_RED_ACTIVE))
		start += sizeof(long);
	return start;
}

/* What ksize() would say, or 0 outside a slab. */
size_t slab_usable_size(unsigned long addr)
{
	return u32_at(slab_cache_at(addr), at->cache.object_size);
}

/* Return whether @object was in the slab, and not yet known to be free. */
static bool mark_free(struct slab_memo *memo, unsigned long object)
{
	unsigned long offset = object - memo->base;

	return offset < page_size((struct page *)memo->slab) && offset / memo->size < SLAB_MAX_FREE &&
	       !__test_and_set_bit(offset / memo->size, memo->free);
}

static void mark_free_list(struct slab_memo *memo, unsigned long object)
{
	unsigned long offset = u32_at(memo->cache, at->cache.offset);
	unsigned long random = word_at(memo->cache, at->cache.random);

	while (mark_free(memo, object))
		object = peek_word(object + offset) ^
			 (at->cache.random < 0 ? 0 : random ^ swab(object + offset));
}

typedef bool (*sheaf_fn)(void *data, unsigned long sheaf);

/* The link of a sheaf in a barn is at its start. */
static bool any_listed_sheaf(unsigned long head, sheaf_fn fn, void *data)
{
	unsigned long sheaf = peek_word(head);
	int i;

	for (i = 0; i < MAX_SHEAVES && sheaf && sheaf != head; i++, sheaf = peek_word(sheaf))
		if (fn(data, sheaf))
			return true;
	return false;
}

static unsigned long barn_of(unsigned long cache, int node)
{
	if (at->barn.in_per_node >= 0)
		return word_at(cache + at->sheaves_of_cache.per_node + node * 2 * sizeof(long),
			       at->barn.in_per_node);
	return word_at(word_at(cache + node * sizeof(long), at->sheaves_of_cache.node),
		       at->barn.in_node);
}

/* Whether @fn is true for any sheaf of @cache. @fn must accept 0, for an absent sheaf. */
static bool any_sheaf(unsigned long cache, sheaf_fn fn, void *data)
{
	unsigned long percpu = word_at(cache, at->sheaves_of_cache.cpu_sheaves);
	int i;

	if (!percpu)
		return false;
	for_each_possible_cpu(i) {
		unsigned long sheaves = percpu + per_cpu_offset(i);

		if (fn(data, word_at(sheaves, at->cpu_sheaves.main)) ||
		    fn(data, word_at(sheaves, at->cpu_sheaves.spare)) ||
		    fn(data, word_at(sheaves, at->cpu_sheaves.rcu_free)))
			return true;
	}
	for_each_online_node(i) {
		unsigned long barn = barn_of(cache, i);

		if (barn && (fn(data, word_at(barn, at->barn.partial)) ||
			     any_listed_sheaf(barn + at->barn.full, fn, data) ||
			     any_listed_sheaf(barn + at->barn.empty, fn, data)))
			return true;
	}
	return false;
}

static bool mark_sheaf(void *data, unsigned long sheaf)
{
	struct slab_memo *memo = data;
	unsigned long objects[16];
	u32 size, i, n;

	if (word_at(sheaf, at->sheaf.cache) != memo->cache)
		return false;
	size = min_t(u32, u32_at(sheaf, at->sheaf.size), MAX_IN_SHEAF);
	for (i = 0; i < size; i += ARRAY_SIZE(objects)) {
		n = min_t(u32, size - i, ARRAY_SIZE(objects));
		if (!peek_bytes(objects, sheaf + at->sheaf.objects + i * sizeof(long), n * sizeof(long)))
			break;
		while (n--)
			mark_free(memo, objects[n]);
	}
	return false;
}

/* The kernel's debugging aids keep a pointer to every object that they know. */
static bool is_bookkeeping(unsigned long addr)
{
	static const char * const caches[] = {
		"kmemleak_object", "kmemleak_scan_area", "debug_objects_cache",
	};
	char name[SLAB_NAME_LEN];

	return (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK) || IS_ENABLED(CONFIG_DEBUG_OBJECTS)) &&
	       slab_name_of(addr, name) && match_string(caches, ARRAY_SIZE(caches), name) >= 0;
}

static void study(struct slab_memo *memo, const struct page *slab)
{
	unsigned long percpu;
	int cpu;

	memo->slab = slab;
	memo->cache = cache_of(slab);
	memo->base = (unsigned long)page_address(slab);
	memo->size = u32_at(memo->cache, at->cache.size) ?: ULONG_MAX;
	memo->is_bookkeeping = is_bookkeeping(memo->base);
	bitmap_zero(memo->free, SLAB_MAX_FREE);

	mark_free_list(memo, word_at((unsigned long)slab, at->slab.freelist));
	percpu = word_at(memo->cache, at->cache.cpu_slab);
	if (percpu)
		for_each_possible_cpu(cpu)
			mark_free_list(memo, peek_word(percpu + per_cpu_offset(cpu)));
	any_sheaf(memo->cache, mark_sheaf, memo);
}

static bool is_same(void *wanted, unsigned long sheaf)
{
	return sheaf == (unsigned long)wanted;
}

/* Past its link, a sheaf only names its cache and objects that are or were free. */
static bool is_in_sheaf(unsigned long object, unsigned long addr)
{
	unsigned long cache;

	if (at->sheaves_of_cache.cpu_sheaves < 0 || addr - object < at->sheaf.cache)
		return false;
	cache = word_at(object, at->sheaf.cache);
	return slab_usable_size(cache) > at->sheaves_of_cache.cpu_sheaves &&
	       any_sheaf(cache, is_same, (void *)object);
}

/* KASAN keeps freed objects in a quarantine, on no list of SLUB's. */
static __no_sanitize_or_inline bool is_poisoned(unsigned long addr)
{
#ifdef CONFIG_KASAN_GENERIC
	return READ_ONCE(*(const s8 *)kasan_mem_to_shadow((void *)addr)) < 0;
#else
	return false;
#endif
}

static bool is_on_free_list(struct slab_memo *memo, const struct page *slab, unsigned long addr)
{
	unsigned long index;

	if (slab != memo->slab)
		study(memo, slab);
	index = (addr - memo->base) / memo->size;
	return index < SLAB_MAX_FREE && test_bit(index, memo->free);
}

/* Only the free lists count here, since KASAN also poisons the idle elements of a mempool. */
bool slab_object_is_free(struct slab_memo *memo, unsigned long addr)
{
	const struct page *slab = slab_of(addr);

	return slab && is_on_free_list(memo, slab, addr);
}

/* Whether the word at @addr is in a slab, and in a place where a pointer holds nothing. */
bool slab_word_is_dead(struct slab_memo *memo, unsigned long addr)
{
	const struct page *slab = slab_of(addr);

	return slab && (is_poisoned(addr) || is_on_free_list(memo, slab, addr) || memo->is_bookkeeping ||
			is_in_sheaf(addr - (addr - memo->base) % memo->size, addr));
}

/* A page that was a slab keeps the pointer to that slab's first free object. */
bool slab_is_old_free_list(unsigned long where, unsigned long value)
{
	const struct page *page = page_struct_at(where);

	return IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP) && page &&
	       where - (unsigned long)page == at->slab.freelist &&
	       value - (unsigned long)page_address(page) < PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER;
}

/* Of two objects, the one that is freed must be seen to be dead, and only that one. */
static bool tells_free_from_live(struct kmem_cache *cache, struct slab_memo *memo)
{
	void *kept = kmem_cache_alloc(cache, GFP_KERNEL), *freed = kmem_cache_alloc(cache, GFP_KERNEL);
	bool right;

	if (freed)
		kmem_cache_free(cache, freed);
	memo->slab = NULL;
	right = kept && freed && slab_word_is_dead(memo, (unsigned long)freed) &&
		!slab_word_is_dead(memo, (unsigned long)kept);
	if (kept)
		kmem_cache_free(cache, kept);
	return right;
}

/* Find SLUB's layout, and check it. */
int slab_init(void)
{
	struct slab_memo *memo = kmalloc(sizeof(*memo), GFP_KERNEL);
	struct kmem_cache *cache = kmem_cache_create(KBUILD_MODNAME, 200, 0, SLAB_NO_MERGE, NULL);
	int err = memo && cache ? slab_layout_find() : -ENOMEM;

	/* KFENCE can spoil one try. */
	if (!err && !tells_free_from_live(cache, memo) && !tells_free_from_live(cache, memo))
		err = -EINVAL;
	kmem_cache_destroy(cache);
	kfree(memo);
	is_known = !err;
	return err;
}
