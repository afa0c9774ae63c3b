// SPDX-License-Identifier: GPL-2.0
/*
 * The names of frames, while their code is there and after it has gone.
 *
 * Just before code goes, each stored address in it is retired: its name is kept,
 * no new record may use it, and the records that do are taken off their chains.
 * So old ids print old names, and the next code at that address gets new ids.
 */
#include <linux/bsearch.h>
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "names.h"
#include "registry.h"

/* A name cannot be had later, and the budget bounds what is asked for. */
#define NAMES_GFP	(GFP_KERNEL | __GFP_NOFAIL)

/* Held once in a depot, however many blocks and reloads need it. */
struct text {
	struct rb_node node;
	char name[];
};

struct kept {
	const struct text *text;
	u16 index;
};

/* A block's kept names by rising index. Constant, and replaced whole. */
struct sdepot_names {
	struct rcu_head rcu;
	u32 max;
	u32 nr;
	struct kept kept[];
};

/* One piece of code going from one depot. */
struct departure {
	struct sdepot *depot;
	const struct module *mod;
	unsigned long event;
	struct xarray texts;	/* by address: a symbol search is slow, and blocks repeat them */
	char name[KSYM_SYMBOL_LEN];
};

static bool is_bpf_text(const char *name)
{
	size_t len = str_has_prefix(name, "bpf_prog_");

	if (len)
		return strspn(name + len, "0123456789abcdef") == 16;
	len = str_has_prefix(name, "bpf_trampoline_");
	return len && isdigit(name[len]);
}

/* The name of whatever is at @addr now. */
static void symbolize(unsigned long addr, char name[KSYM_SYMBOL_LEN])
{
	snprintf(name, KSYM_SYMBOL_LEN, "%pB", (void *)addr);
	/* With no symbol, that printed the address itself. */
	if (str_has_prefix(name, "0x"))
		strscpy(name, "?", KSYM_SYMBOL_LEN);
	/* BPF text is reused with no notice, so this may not be the program that ran. */
	else if (is_bpf_text(name))
		strscpy(name, "? [bpf]", KSYM_SYMBOL_LEN);
}

static int cmp_kept(const void *index, const void *kept)
{
	return *(const u16 *)index - ((const struct kept *)kept)->index;
}

/* Any context. */
void sdepot_frame_name(const struct sdepot_block *block, u16 index, char name[SDEPOT_NAME_LEN])
{
	const struct sdepot_names *names;
	const struct kept *kept = NULL;

	if (!test_bit(index, block->retired))
		symbolize(block->addr[index], name);
	/*
	 * An address is retired before its symbol goes, so if it is still not retired,
	 * that was its own symbol. Pairs with retire_block() and the module's removal.
	 */
	smp_rmb();
	if (!test_bit_acquire(index, block->retired))
		return;

	rcu_read_lock();
	names = rcu_dereference(block->names);
	if (names)
		kept = bsearch(&index, names->kept, names->nr, sizeof(*kept), cmp_kept);
	snprintf(name, SDEPOT_NAME_LEN, SDEPOT_UNLOADED_MARK "%s", kept ? kept->text->name : "?");
	rcu_read_unlock();
}

static int cmp_text(const void *name, const struct rb_node *node)
{
	return strcmp(name, rb_entry(node, struct text, node)->name);
}

static bool text_less(struct rb_node *a, const struct rb_node *b)
{
	return cmp_text(rb_entry(a, struct text, node)->name, b) < 0;
}

/* NULL if the budget is spent. */
static struct text *keep_text(struct departure *dep, unsigned long addr)
{
	struct text *text = xa_load(&dep->texts, addr);
	struct sdepot *depot = dep->depot;

	if (text)
		return text;
	symbolize(addr, dep->name);
	text = rb_entry_safe(rb_find(dep->name, &depot->texts, cmp_text), struct text, node);
	if (!text) {
		size_t size = strlen(dep->name) + 1;

		text = sdepot_budget_zalloc(&depot->budget, struct_size(text, name, size),
					    NAMES_GFP);
		if (!text)
			return NULL;
		memcpy(text->name, dep->name, size);
		rb_add(&text->node, &depot->texts, text_less);
	}
	/* If this fails, we only look the name up again. */
	xa_store(&dep->texts, addr, text, GFP_KERNEL | __GFP_NOWARN);
	return text;
}

static bool departs(const struct departure *dep, const struct sdepot_block *block, u32 index)
{
	/* A frame is a return address: the call is the byte before. */
	unsigned long call = READ_ONCE(block->addr[index]) - 1;

	if (dep->event == MODULE_STATE_LIVE ? !within_module_init(call, dep->mod) :
					      !within_module(call, dep->mod))
		return false;
	return !test_bit(index, block->retired);
}

static struct sdepot_names *names_of(const struct sdepot_block *block)
{
	return rcu_dereference_protected(block->names, lockdep_is_held(&sdepot_registry_lock));
}

/* Add the names of the @count departing addresses among the first @nr_addrs of @block. */
static void keep_names(struct departure *dep, struct sdepot_block *block, u32 nr_addrs, u32 count)
{
	struct sdepot_names *old = names_of(block), *new;
	struct sdepot_budget *budget = &dep->depot->budget;
	u32 nr_old = old ? old->nr : 0, from = 0, index, kept = 0;

	new = sdepot_budget_zalloc(budget, struct_size(new, kept, nr_old + count), NAMES_GFP);
	if (!new)
		goto count_lost;
	new->max = nr_old + count;

	for (index = 0; index < nr_addrs; index++) {
		if (from < nr_old && old->kept[from].index == index) {
			new->kept[new->nr++] = old->kept[from++];
		} else if (kept < count && departs(dep, block, index)) {
			const struct text *text = keep_text(dep, READ_ONCE(block->addr[index]));

			if (text) {
				new->kept[new->nr++] = (struct kept){ text, index };
				kept++;
			}
			cond_resched();
		}
	}
	rcu_assign_pointer(block->names, new);
	if (old) {
		sdepot_budget_refund(budget, struct_size(old, kept, old->max));
		kvfree_rcu(old, rcu);
	}
count_lost:
	atomic_long_add(count - kept, &dep->depot->counters[SDEPOT_NAMES_LOST]);
}

static bool retire_block(struct departure *dep, struct sdepot_block *block)
{
	u32 nr_addrs = sdepot_block_nr_addrs(block), count = 0, index;

	for (index = 0; index < nr_addrs; index++)
		count += departs(dep, block, index);
	if (!count)
		return false;

	/* What is found where a module is only arriving was saved after its own code went. */
	if (dep->event != MODULE_STATE_COMING)
		keep_names(dep, block, nr_addrs, count);
	/* Names before bits. Pairs with sdepot_frame_name(). */
	smp_mb();
	for (index = 0; index < nr_addrs; index++)
		if (departs(dep, block, index))
			set_bit(index, block->retired);
	return true;
}

static bool uses_retired(const struct sdepot_block *block, const struct sdepot_record *record)
{
	unsigned int i;

	for (i = 0; i < record->nr; i++)
		if (test_bit(record->index[i], block->retired))
			return true;
	return false;
}

static void unlink_retired(struct sdepot *depot)
{
	struct sdepot_iter iter;
	sdepot_id_t id;

	sdepot_for_each(id, &iter, depot) {
		u32 place = sdepot_table_place(&depot->table, id);
		struct sdepot_block *block = sdepot_block_at(&depot->store, place);

		if (block->retiring && uses_retired(block, sdepot_record_at(block, place)) &&
		    sdepot_table_unlink(&depot->table, &depot->store, id))
			sdepot_count(depot, SDEPOT_UNLOADED);
		cond_resched();
	}
}

static void retire(struct departure *dep)
{
	const struct sdepot_store *store = &dep->depot->store;
	bool any = false;
	u32 i;

	for (i = 0; i < sdepot_store_nr_blocks(store); i++) {
		store->blocks[i]->retiring = retire_block(dep, store->blocks[i]);
		any |= store->blocks[i]->retiring;
		cond_resched();
	}
	xa_destroy(&dep->texts);
	if (!any)
		return;
	/* An insert that took an address before it was retired is on its chain after this. */
	synchronize_rcu();
	unlink_retired(dep->depot);
}

/*
 * Init text goes right after LIVE, and the rest after GOING, which a failed load
 * also passes through. The symbols are still there at both.
 */
static int module_event(struct notifier_block *nb, unsigned long event, void *mod)
{
	struct departure dep = { .mod = mod, .event = event };

	xa_init(&dep.texts);
	mutex_lock(&sdepot_registry_lock);
	list_for_each_entry(dep.depot, &sdepot_registry, node)
		retire(&dep);
	mutex_unlock(&sdepot_registry_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = {
	.notifier_call = module_event,
	/* Last, since other notifiers may still call the module. */
	.priority = INT_MIN,
};

/* For a depot that has left the registry. */
void sdepot_names_free(struct sdepot *depot)
{
	struct text *text, *next;
	u32 i;

	for (i = 0; i < depot->store.nr_blocks; i++)
		kvfree(rcu_dereference_protected(depot->store.blocks[i]->names, true));
	rbtree_postorder_for_each_entry_safe(text, next, &depot->texts, node)
		kvfree(text);
}

int sdepot_names_init(void)
{
	return register_module_notifier(&notifier);
}

void sdepot_names_exit(void)
{
	unregister_module_notifier(&notifier);
}
