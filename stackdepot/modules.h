/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's modules, by address. It exports neither their list nor __module_address(). */
#ifndef _SDEPOT_MODULES_H
#define _SDEPOT_MODULES_H

#include <linux/module.h>
#include <linux/rculist.h>

#include "features.h"

struct sdepot_range {
	unsigned long start;
	unsigned long size;
};

static inline bool range_has(struct sdepot_range range, unsigned long addr)
{
	return addr - range.start < range.size;
}

/* The parts of a module that stay after its init. The first is its text. */
#ifdef SDEPOT_HAS_MODULE_MEM
#define MODULE_REGIONS MOD_INIT_TEXT

static inline struct sdepot_range module_region(const struct module *mod, unsigned int i)
{
	return (struct sdepot_range){ (unsigned long)mod->mem[i].base, mod->mem[i].size };
}

/* The part of a region that holds variables. */
static inline struct sdepot_range module_writable(const struct module *mod, unsigned int i)
{
	return i == MOD_DATA ? module_region(mod, i) : (struct sdepot_range){};
}

static inline struct sdepot_range module_init_text(const struct module *mod)
{
	return module_region(mod, MOD_INIT_TEXT);
}
#else
#define MODULE_REGIONS 2

static inline struct sdepot_range module_region(const struct module *mod, unsigned int i)
{
	const struct module_layout *core = &mod->core_layout;

	return (struct sdepot_range){ (unsigned long)core->base + i * core->text_size,
			       i ? core->size - core->text_size : core->text_size };
}

static inline struct sdepot_range module_writable(const struct module *mod, unsigned int i)
{
	const struct module_layout *core = &mod->core_layout;

	return (struct sdepot_range){ (unsigned long)core->base + core->ro_after_init_size,
			       i ? core->size - core->ro_after_init_size : 0 };
}

static inline struct sdepot_range module_init_text(const struct module *mod)
{
	return (struct sdepot_range){ (unsigned long)mod->init_layout.base, mod->init_layout.text_size };
}
#endif

/*
 * Our own module is on the list, and so leads to the rest. The list's head is in the kernel's
 * image and is no module, and nor is one so early in its load that its init has yet to run.
 */
static inline struct module *sdepot_next_module(const struct module *after)
{
	struct module *mod = (struct module *)after ?: THIS_MODULE;

	if (!after)
		return mod;
	do {
		mod = list_entry_rcu(mod->list.next, struct module, list);
	} while (mod != THIS_MODULE && READ_ONCE_NOCHECK(mod->mkobj.mod) != mod);
	return mod == THIS_MODULE ? NULL : mod;
}

/* Under RCU. */
#define sdepot_for_each_module(mod) for ((mod) = NULL; ((mod) = sdepot_next_module(mod));)

#endif /* _SDEPOT_MODULES_H */
