// SPDX-License-Identifier: GPL-2.0
/*
 * Each reference that the driver takes by a call of its own is an entry of the ledger, with its
 * stack, until the driver puts one. Others put what the driver hands on, and many puts are inline.
 * So an entry that stays is only a suspect, and the object's own count decides.
 */
#include <linux/netdevice.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "../frames.h"
#include "../live.h"
#include "../slab/slab.h"
#include "counted.h"

#define BUCKET_BITS		12
#define DEPTH_OF_GETTERS_CALLER	3	/* after the tag, the get and the getter */

struct references {
	raw_spinlock_t lock;
	unsigned int nr_used;
	struct hlist_head free;
	struct hlist_head buckets[1 << BUCKET_BITS];	/* by container */
	struct counted slots[COUNTED_SLOTS];
};

/* The ledger key of a reference. It is too low for an address, so no handle's key equals it. */
unsigned long counted_key(unsigned int slot, u16 number)
{
	return make_key(KEY_HANDLE, ((unsigned long)slot << 16 | number) << 3);
}

static unsigned long key_in(const struct watch *watch, const struct counted *counted, u16 number)
{
	return counted_key(counted - watch->references->slots, number);
}

/* The address by which the allocation around @object is freed. */
static unsigned long container_of_object(unsigned long object)
{
	unsigned long start = slab_object_start(object);

	if (start)
		return start;
	return virt_addr_valid((void *)object) ?
		       (unsigned long)page_address(virt_to_head_page((void *)object)) : object & PAGE_MASK;
}

static struct hlist_head *bucket_of(struct references *all, unsigned long container)
{
	return &all->buckets[hash_long(container, BUCKET_BITS)];
}

static long count_of(const struct reference_kind *kind, unsigned long object)
{
	return kind->count ? kind->count(object) : NO_COUNT;
}

static bool is_member(const struct watch *watch, unsigned long object)
{
	const struct member *member;

	for_each_watched(member, watch)
		if ((unsigned long)READ_ONCE(member->mod) == object)
			return true;
	return false;
}

/* With @add, return NULL only if there is no room. */
static struct counted *find(struct watch *watch, const struct reference_kind *kind,
			    unsigned long object, bool add)
{
	unsigned long container = make_key(KEY_SLAB, container_of_object(object));
	struct references *all = watch->references;
	struct counted *counted;

	lockdep_assert_held(&all->lock);
	hlist_for_each_entry(counted, bucket_of(all, container), node)
		if (counted->object == make_key(KEY_SLAB, object) && counted->kind == kind)
			return counted;
	if (!add || hlist_empty(&all->free))
		return NULL;
	counted = hlist_entry(all->free.first, struct counted, node);
	hlist_del(&counted->node);
	*counted = (struct counted){
		.kind = kind, .object = make_key(KEY_SLAB, object), .container = container,
		.baseline = LONG_MAX, .newest = NO_COUNT,
	};
	hlist_add_head(&counted->node, bucket_of(all, container));
	all->nr_used++;
	/* The filter must let this object's puts and its free through. */
	live_count_key(counted->object, 1);
	live_count_key(container, 1);
	return counted;
}

static void release(struct references *all, struct counted *counted)
{
	live_count_key(counted->object, -1);
	live_count_key(counted->container, -1);
	counted->kind = NULL;
	hlist_del(&counted->node);
	hlist_add_head(&counted->node, &all->free);
	all->nr_used--;
}

static void lower_baseline(struct counted *counted, long count)
{
	if (counted_taken(counted) || count >= counted->baseline ||
	    (counted->kind->is_lent && counted->baseline != LONG_MAX))
		return;
	counted->baseline = count;
	counted->since = ktime_get_mono_fast_ns();
}

struct taking {
	struct watch *watch;
	const struct reference_kind *kind;
	unsigned long object;
	enum taker by;
	const struct open_call *call;
	bool is_pin;

	/* NULL unless the reference is followed. */
	unsigned long *frames;
	unsigned int nr;
};

static void add_entry(const struct taking *taking, struct counted *counted, long count)
{
	struct watch *watch = taking->watch;

	/* The count has not risen since the previous get, so that reference was put inline. */
	if (counted->kind->has_inline_put && counted_taken(counted) && count <= counted->newest)
		live_remove(watch, key_in(watch, counted, --counted->last));
	if (counted_taken(counted) == U16_MAX)
		live_remove(watch, key_in(watch, counted, counted->first++));
	live_add(watch, key_in(watch, counted, counted->last++), 0, taking->frames, taking->nr);
	counted->newest = count;
	counted->taker = current->pid;
	/* A module may have come to the address of one that has gone. */
	counted->is_pin = taking->is_pin;
}

/*
 * The command's own gets tell what the count is at rest. A probe, for one, runs while the driver
 * core holds the device. They may take up half of the table.
 */
static bool teaches_baseline(const struct watch *watch, const struct reference_kind *kind)
{
	return kind->count && watch->references->nr_used < COUNTED_SLOTS / 2 && in_command(watch);
}

static void take(const struct taking *taking)
{
	long count = count_of(taking->kind, taking->object);
	struct watch *watch = taking->watch;
	struct counted *counted;
	unsigned long flags;

	raw_spin_lock_irqsave(&watch->references->lock, flags);
	counted = find(watch, taking->kind, taking->object,
		       taking->frames || teaches_baseline(watch, taking->kind));
	if (counted && count != NO_COUNT)
		lower_baseline(counted, count - 1);
	if (counted && taking->frames)
		add_entry(taking, counted, count);
	else if (counted)
		counted->surplus++;
	else if (taking->frames)
		atomic_long_inc(&watch->missed);
	raw_spin_unlock_irqrestore(&watch->references->lock, flags);
}

static void take_with_stack(void *data, unsigned long *frames, unsigned int nr)
{
	union stack_tag tag = { .allocator = HANDLE };
	struct taking *taking = data;
	struct watch *watch = taking->watch;

	taking->nr = stack_without_hooks(&frames, nr, taking->call);
	tag.depth = depth_of_driver(watch, frames, taking->nr);
	tag.is_bystander = is_bystander(watch);
	if (!tag.depth)
		tag.party = in_command(watch) ? BY_COMMAND : BY_OTHERS;
	frames[0] = sdepot_tag_frame(tag.value, !tag.depth);
	if (taking->is_pin || taking->by == BY_DRIVER_ITSELF || tag.depth == DEPTH_OF_GETTERS_CALLER)
		taking->frames = frames;
	if (taking->is_pin && !tag.depth)
		taking->kind = &module_use_kind;
	take(taking);
}

/* @call has just taken a reference. */
void counted_get(struct watch *watch, const struct reference_kind *kind, unsigned long object,
		 enum taker by, const struct open_call *call)
{
	struct taking taking = { watch, kind, object, by, call, kind == &module_kind && is_member(watch, object) };

	if (by < BY_GETTER && !taking.is_pin)
		take(&taking);
	else if (!sdepot_with_stack(0, take_with_stack, &taking))
		atomic_long_inc(&watch->missed);
}

static bool puts_drivers_reference(struct counted *counted, unsigned long object, enum taker by)
{
	long count = count_of(counted->kind, object);

	if (by == BY_DRIVER_ITSELF)
		return true;
	/*
	 * Code that the driver called is putting the driver's reference if nobody else has one
	 * above the baseline.
	 */
	if (count != NO_COUNT)
		return by == BENEATH_DRIVER && count <= counted->baseline + counted_taken(counted);
	if (!counted->surplus)
		return true;
	counted->surplus--;
	return false;
}

/*
 * Return whose reference to a watched module is being put, or NULL. A put goes with a get by the
 * same side if there is one, so that closing a file does not cancel the driver's own reference.
 */
static struct counted *pin_being_put(struct watch *watch, unsigned long module, enum taker by)
{
	struct counted *own = find(watch, &module_kind, module, false);
	struct counted *others = find(watch, &module_use_kind, module, false);
	unsigned int nr_own = own ? counted_taken(own) : 0, nr_others = others ? counted_taken(others) : 0;

	/* A module counts from 1. The loader's own reference, which it puts after the init, is not seen. */
	if (by != BY_DRIVER_ITSELF && count_of(&module_kind, module) > 1 + nr_own + nr_others)
		return NULL;
	if (nr_own && (by != BY_OTHER_CODE || !nr_others))
		return own;
	return nr_others ? others : NULL;
}

static struct counted *reference_being_put(struct watch *watch, const struct reference_kind *kind,
					   unsigned long object, enum taker by)
{
	struct counted *counted;

	if (kind == &module_kind && is_member(watch, object))
		return pin_being_put(watch, object, by);
	counted = find(watch, kind, object, false);
	return counted && counted_taken(counted) && puts_drivers_reference(counted, object, by) ? counted : NULL;
}

/*
 * A reference is about to be put. References have no names, so we guess which: the newest, if
 * this task took it, as when calls nest. Otherwise the oldest.
 */
void counted_put(struct watch *watch, const struct reference_kind *kind, unsigned long object,
		 enum taker by)
{
	struct references *all = watch->references;
	struct counted *counted;
	unsigned long flags;

	raw_spin_lock_irqsave(&all->lock, flags);
	counted = reference_being_put(watch, kind, object, by);
	if (counted) {
		bool nests = counted->taker == current->pid && !watch_is_going(watch);

		live_remove(watch, key_in(watch, counted, nests ? --counted->last : counted->first++));
		if (!counted_taken(counted) && (!kind->count || counted->is_pin))
			release(all, counted);
	}
	raw_spin_unlock_irqrestore(&all->lock, flags);
}

/* The allocation at @container is being freed, so nobody holds what was in it. */
void counted_forget(struct watch *watch, unsigned long container)
{
	unsigned long key = make_key(KEY_SLAB, container), flags;
	struct references *all = watch->references;
	struct hlist_node *next;
	struct counted *counted;

	if (hlist_empty(bucket_of(all, key)) || in_nmi())
		return;
	raw_spin_lock_irqsave(&all->lock, flags);
	hlist_for_each_entry_safe(counted, next, bucket_of(all, key), node) {
		if (counted->container != key)
			continue;
		if (counted->kind->outlives) {
			/* Keep the references, but hide them from the next object here. */
			live_count_key(counted->object, -1);
			counted->object = make_key(KEY_SLAB, 0);
			live_count_key(counted->object, 1);
			continue;
		}
		while (counted_taken(counted))
			live_remove(watch, key_in(watch, counted, counted->first++));
		release(all, counted);
	}
	raw_spin_unlock_irqrestore(&all->lock, flags);
}

/* dev_hold() is inline, so each network device is counted before each load of the driver. */
void counted_note_netdevs(struct watch *watch)
{
#ifdef CONFIG_NET
	struct references *all = watch->references;
	struct net_device *dev;

	rcu_read_lock();
	for_each_netdev_rcu(current->nsproxy->net_ns, dev) {
		struct counted *counted;

		raw_spin_lock_irq(&all->lock);
		counted = find(watch, &netdev_kind, (unsigned long)dev, all->nr_used < COUNTED_SLOTS / 2);
		if (counted) {
			counted->at_load = count_of(&netdev_kind, (unsigned long)dev);
			counted->loads++;
			lower_baseline(counted, counted->at_load);
		}
		raw_spin_unlock_irq(&all->lock);
	}
	rcu_read_unlock();
#endif
}

/* Return whether @slot is in use. */
bool counted_read(struct watch *watch, unsigned int slot, struct counted *copy)
{
	struct references *all = watch->references;

	if (!READ_ONCE(all->slots[slot].kind))
		return false;
	raw_spin_lock_irq(&all->lock);
	*copy = all->slots[slot];
	raw_spin_unlock_irq(&all->lock);
	return copy->kind;
}

/* Call this before the watch is active. */
int counted_start(struct watch *watch)
{
	struct references *all = vzalloc(sizeof(*all));
	unsigned int i = COUNTED_SLOTS;

	if (!all)
		return -ENOMEM;
	raw_spin_lock_init(&all->lock);
	while (i--)
		hlist_add_head(&all->slots[i].node, &all->free);
	watch->references = all;
	return 0;
}

/* Once no hook can see the watch, and no verdict is on its way. */
void counted_stop(struct watch *watch)
{
	struct references *all = watch->references;
	unsigned int i;

	for (i = 0; all && i < COUNTED_SLOTS; i++)
		if (all->slots[i].kind)
			release(all, &all->slots[i]);
	watch->references = NULL;
	vfree(all);
}
