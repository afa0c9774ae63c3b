// SPDX-License-Identifier: GPL-2.0
/*
 * The names of frames, while their code is loaded and afterwards.
 *
 * Just before code is freed, each stored address in it is retired: its name is kept, no
 * new record may index it, and the records that do are taken off their chains. So old ids
 * print the old names, and the next code at that address gets new ids.
 */
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/xarray.h>
#include <sdepot/tracker.h>

#include "../depot/memo.h"
#include "../modules.h"
#include "names.h"
#include "registry.h"

/* A name cannot be looked up later, so do not fail. The budget bounds these allocations. */
#define NAMES_GFP	(GFP_NOIO | __GFP_NOFAIL)

/* The state for retiring one module's addresses in one depot. */
struct departure {
	struct sdepot *depot;
	const struct module *mod;
	unsigned long event;
	/* names by address; lookups are slow, and tables repeat addresses */
	struct xarray seen;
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

/* kallsyms gives a function that has lost its symbol the name of the one before it. */
static bool has_symbol(const struct module *mod, unsigned long addr)
{
	const struct mod_kallsyms *table = rcu_dereference_raw(mod->kallsyms);
	const Elf_Sym *sym, *nearest = NULL;

	for (sym = table->symtab + 1; sym < table->symtab + table->num_symtab; sym++) {
		if (sym->st_shndx == SHN_UNDEF || !table->strtab[sym->st_name] || sym->st_value > addr)
			continue;
		if (addr - sym->st_value < sym->st_size)
			return true;
		if (!nearest || sym->st_value > nearest->st_value)
			nearest = sym;
	}
	/* Assembly may give a function no size. */
	return nearest && !nearest->st_size && ELF_ST_TYPE(nearest->st_info) == STT_FUNC;
}

/* In a stripped module, the whole text stands for the function. */
static void name_if_stripped(unsigned long addr, char name[KSYM_SYMBOL_LEN])
{
	const struct module *mod;

	rcu_read_lock();
	sdepot_for_each_module(mod) {
		bool in_init = range_has(module_init_text(mod), addr - 1);
		struct sdepot_range text = in_init ? module_init_text(mod) : module_region(mod, 0);

		if (range_has(text, addr - 1) && !has_symbol(mod, addr - 1))
			snprintf(name, KSYM_SYMBOL_LEN, "%s%s+%#lx/%#lx [%s]", mod->name,
				 in_init ? ".init" : "", addr - text.start, text.size, mod->name);
	}
	rcu_read_unlock();
}

/* The name of whatever is at @addr now. */
static void symbolize(unsigned long addr, char name[KSYM_SYMBOL_LEN])
{
	char *c;

	if (sdepot_is_tag(addr)) {
		snprintf(name, KSYM_SYMBOL_LEN, "(%s 0x%x)",
			 addr & SDEPOT_TAG_HIDDEN ? SDEPOT_HIDDEN_WORD : "tag", sdepot_tag_value(addr));
		return;
	}
	snprintf(name, KSYM_SYMBOL_LEN, "%pB", (void *)addr);
	if (str_has_prefix(name, "0x") || strchr(name, '['))
		name_if_stripped(addr, name);
	/* A module chooses its own names, and each must stay one line of text. */
	for (c = name; *c; c++)
		if (iscntrl(*c) || !isascii(*c))
			*c = '?';
	/* With no symbol, that printed the address itself. */
	if (str_has_prefix(name, "0x"))
		strscpy(name, "?", KSYM_SYMBOL_LEN);
	/* BPF text is reused with no notice, so this may not be the program that ran. */
	else if (is_bpf_text(name))
		strscpy(name, "? [bpf]", KSYM_SYMBOL_LEN);
}

/* Write the name of address @index of @addrs. Safe in any context. */
void sdepot_frame_name(const struct sdepot_addrs *addrs, u16 index, char name[SDEPOT_NAME_LEN])
{
	const struct sdepot_name *kept;

	sdepot_assert_rcu();
	if (!test_bit(index, addrs->retired))
		symbolize(addrs->addr[index], name);
	/*
	 * An address is retired before its symbol goes, so if it is still not retired,
	 * that was its own symbol. Pairs with retire_addrs() and the module's removal.
	 */
	smp_rmb();
	if (!test_bit_acquire(index, addrs->retired))
		return;
	kept = sdepot_kept_find(addrs, index);
	snprintf(name, SDEPOT_NAME_LEN, "%s%s", kept && READ_ONCE(kept->init_of) ? "" : SDEPOT_UNLOADED_MARK,
		 kept ? kept->string : "?");
}

/* NULL if the budget is spent. */
static struct sdepot_name *keep_name(struct departure *dep, unsigned long addr)
{
	struct sdepot_name *kept = xa_load(&dep->seen, addr);

	if (kept)
		return kept;
	symbolize(addr, dep->name);
	kept = sdepot_kept_intern(&dep->depot->kept, dep->name, NAMES_GFP);
	if (kept && dep->event == MODULE_STATE_LIVE)
		WRITE_ONCE(kept->init_of, dep->mod);
	/* If this fails, we only look the name up again. */
	xa_store(&dep->seen, addr, kept, GFP_NOIO | __GFP_NOWARN);
	return kept;
}

static bool departs(const struct departure *dep, const struct sdepot_addrs *addrs, u32 index)
{
	/* A frame is a return address: the call is the byte before. */
	unsigned long call = READ_ONCE(addrs->addr[index]) - 1;

	if (dep->event == MODULE_STATE_LIVE ? !within_module_init(call, dep->mod) :
					      !within_module(call, dep->mod))
		return false;
	return !test_bit(index, addrs->retired);
}

/* Add the names of the @count departing addresses among the first @nr_addrs of @addrs. */
static void keep_names(struct departure *dep, struct sdepot_addrs *addrs, u32 nr_addrs, u32 count)
{
	struct sdepot_name_list *names;
	u32 index;

	names = sdepot_kept_alloc(&dep->depot->kept, sdepot_kept_count(addrs) + count, NAMES_GFP);
	for (index = 0; names && index < nr_addrs; index++) {
		struct sdepot_name *kept = NULL;

		if (test_bit(index, addrs->retired)) {
			kept = sdepot_kept_find(addrs, index);
		} else if (count && departs(dep, addrs, index)) {
			kept = keep_name(dep, READ_ONCE(addrs->addr[index]));
			count -= !!kept;
			cond_resched();
		}
		if (kept)
			sdepot_kept_append(names, index, kept);
	}
	if (names)
		sdepot_kept_replace(&dep->depot->kept, addrs, names);
	atomic_long_add(count, &dep->depot->counters[SDEPOT_NAMES_LOST]);
}

static bool retire_addrs(struct departure *dep, struct sdepot_addrs *addrs)
{
	u32 nr_addrs = sdepot_addrs_count(addrs), count = 0, index;

	lockdep_assert_held(&dep->depot->rewrite_lock);
	for (index = 0; index < nr_addrs; index++)
		count += departs(dep, addrs, index);
	if (!count)
		return false;

	/* At COMING, an address in the module is stale: it belonged to earlier code. */
	if (dep->event != MODULE_STATE_COMING)
		keep_names(dep, addrs, nr_addrs, count);
	WRITE_ONCE(addrs->any_retired, true);
	/* Names before bits. Pairs with sdepot_frame_name(). */
	smp_mb();
	for (index = 0; index < nr_addrs; index++)
		if (departs(dep, addrs, index))
			set_bit(index, addrs->retired);
	return true;
}

static bool has_retired_frame(struct sdepot_stack stack)
{
	unsigned int i;

	for (i = 0; stack.addrs->retiring && i < stack.record->nr; i++)
		if (test_bit(sdepot_record_index(stack.record, i), stack.addrs->retired))
			return true;
	return false;
}

static void unlink_retired(struct sdepot *depot)
{
	struct sdepot_table *table = &depot->table;
	u32 end = sdepot_ids_end(&table->ids), n;

	for (n = 0; n < end; n++, cond_resched())
		if (sdepot_ids_at(&table->ids, n) &&
		    has_retired_frame(sdepot_stack_in(table, sdepot_slot(&table->ids, n))) &&
		    sdepot_table_unlink(table, n))
			sdepot_count(depot, SDEPOT_UNLOADED);
}

static void retire(struct departure *dep)
{
	struct sdepot_addrs *addrs;
	bool any = false;

	mutex_lock(&dep->depot->rewrite_lock);
	sdepot_for_each_addrs(addrs, &dep->depot->table.store) {
		addrs->retiring = retire_addrs(dep, addrs);
		any |= addrs->retiring;
		cond_resched();
	}
	xa_destroy(&dep->seen);
	if (dep->event == MODULE_STATE_GOING)
		sdepot_kept_module_goes(&dep->depot->kept, dep->mod);
	if (any) {
		/*
		 * Wait for inserts that took an address before it was retired to reach
		 * their chains.
		 */
		synchronize_rcu_expedited();
		unlink_retired(dep->depot);
		sdepot_void_memos(dep->depot);
	}
	mutex_unlock(&dep->depot->rewrite_lock);
}

/*
 * Init text is freed right after LIVE, and the rest after GOING, which a failed load also
 * passes through. The symbols are still there at both events.
 */
static int module_event(struct notifier_block *nb, unsigned long event, void *mod)
{
	struct departure dep = { .mod = mod, .event = event };

	xa_init(&dep.seen);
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

int sdepot_names_init(void)
{
	return register_module_notifier(&notifier);
}

void sdepot_names_exit(void)
{
	unregister_module_notifier(&notifier);
}
