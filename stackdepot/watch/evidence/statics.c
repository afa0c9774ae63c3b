// SPDX-License-Identifier: GPL-2.0
#include <linux/init.h>
#include <linux/kallsyms.h>
#include <linux/sched/task.h>

#include "../peek.h"
#include "../watch.h"
#include "statics.h"

#define MAX_SECTION	SZ_32M

static bool is_in_image(unsigned long addr)
{
	struct page *page = page_behind(addr);

	return page && PageReserved(page);
}

/* The kernel exports no bounds of its data or bss, but it has freed the pages around each. */
static struct sdepot_range section_around(const void *variable)
{
	unsigned long middle = (unsigned long)variable & PAGE_MASK, start = middle, end = middle;

	while (middle - start < MAX_SECTION && is_in_image(start - PAGE_SIZE))
		start -= PAGE_SIZE;
	while (end - middle < MAX_SECTION && is_in_image(end))
		end += PAGE_SIZE;
	return (struct sdepot_range){ start, end - start };
}

static unsigned long search(struct sdepot_range range, const struct module *owner, static_word_fn accepts,
			    void *data)
{
	unsigned long words[64], at, i;

	for (at = range.start; range_has(range, at); at += sizeof(words)) {
		if (PAGE_ALIGNED(at))
			cond_resched();
		if (!peek(&words, at))
			continue;
		for (i = 0; i < ARRAY_SIZE(words); i++)
			if ((long)words[i] < 0 &&
			    accepts(data, &(struct static_word){ at + i * sizeof(long), words[i], owner }))
				return at + i * sizeof(long);
	}
	return 0;
}

/* Return where the first word is that @accepts is true for, or 0. Sleeps. */
unsigned long statics_find(static_word_fn accepts, void *data)
{
	unsigned long found = search(section_around(&init_task), NULL, accepts, data) ?:
			      search(section_around(&reset_devices), NULL, accepts, data);
	const struct module *mod;
	unsigned int i;

	/* A live module cannot go before our notifier has had this lock. */
	lockdep_assert_held(&watch_lock);
	rcu_read_lock();
	sdepot_for_each_module(mod) {
		if (READ_ONCE(mod->state) != MODULE_STATE_LIVE)
			continue;
		rcu_read_unlock();
		for (i = 1; i < MODULE_REGIONS; i++)
			found = found ?: search(module_writable(mod, i), mod, accepts, data);
		rcu_read_lock();
	}
	rcu_read_unlock();
	return found;
}

/* kallsyms knows only how far the next symbol is, so this includes any padding. */
static noinline struct sdepot_range kernel_variable_around(unsigned long addr)
{
	char name[KSYM_SYMBOL_LEN];
	unsigned long offset, size;

	sprint_symbol(name, addr);
	if (sscanf(strchrnul(name, '+'), "+%lx/%lx", &offset, &size) != 2)
		return (struct sdepot_range){};
	return (struct sdepot_range){ addr - offset, size };
}

/* Whether @mod's static variables have symbols. Those of a stripped module have none. */
bool statics_have_symbols(const struct module *mod)
{
	unsigned int i;

	for (i = 0; i < mod->core_kallsyms.num_symtab; i++) {
		const Elf_Sym *symbol = &mod->core_kallsyms.symtab[i];

		if (ELF_ST_BIND(symbol->st_info) == STB_LOCAL && ELF_ST_TYPE(symbol->st_info) == STT_OBJECT)
			return true;
	}
	return false;
}

/* The result is empty if no symbol has @addr. */
struct sdepot_range statics_variable_around(unsigned long addr, const struct module *owner)
{
	unsigned int i;

	if (!owner)
		return kernel_variable_around(addr);
	for (i = 0; i < owner->core_kallsyms.num_symtab; i++) {
		const Elf_Sym *symbol = &owner->core_kallsyms.symtab[i];
		struct sdepot_range variable = { symbol->st_value, symbol->st_size };

		if (range_has(variable, addr))
			return variable;
	}
	return (struct sdepot_range){};
}
