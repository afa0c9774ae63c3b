// SPDX-License-Identifier: GPL-2.0
/*
 * Stale words that point into a module are common, so a link counts only if it joins two variables
 * that look alike: each names its own module in the same place, and has its link in the same place.
 * Static data must also lead to the first, which may otherwise have left the list.
 */
#include <linux/kallsyms.h>
#include <linux/poison.h>
#include <linux/sched/task.h>

#include "../peek.h"
#include "chained.h"

#define MAX_STRUCTURE	512
#define MAX_IMAGE_DATA	SZ_16M	/* on either side of init_task */

struct hunt {
	const struct member *member;
	struct sdepot_range target;
	bool (*accepts)(const struct hunt *hunt, unsigned long link, const struct module *owner);
};

/* How far @addr is into its symbol, or ULONG_MAX. */
static noinline unsigned long offset_in_symbol(unsigned long addr)
{
	char name[KSYM_SYMBOL_LEN];
	unsigned long offset;

	sprint_symbol(name, addr);
	return sscanf(strchrnul(name, '+'), "+%lx", &offset) == 1 ? offset : ULONG_MAX;
}

static bool is_in_image(unsigned long addr)
{
	struct page *page = page_behind(addr);

	return page && PageReserved(page);
}

/* The kernel exports no bounds of its data, but it has freed the pages on both sides of that. */
static struct sdepot_range kernel_data(void)
{
	unsigned long middle = (unsigned long)&init_task & PAGE_MASK, start = middle, end = middle;

	while (middle - start < MAX_IMAGE_DATA && is_in_image(start - PAGE_SIZE))
		start -= PAGE_SIZE;
	while (end - middle < MAX_IMAGE_DATA && is_in_image(end))
		end += PAGE_SIZE;
	return (struct sdepot_range){ start, end - start };
}

static unsigned long search(const struct hunt *hunt, struct sdepot_range data, const struct module *owner)
{
	unsigned long words[32], at, i;

	for (at = data.start; range_has(data, at); at += sizeof(words)) {
		if (!peek(&words, at))
			continue;
		for (i = 0; i < ARRAY_SIZE(words); i++)
			if (range_has(hunt->target, words[i]) &&
			    (!hunt->accepts || hunt->accepts(hunt, at + i * sizeof(long), owner)))
				return at + i * sizeof(long);
	}
	return 0;
}

/* The first word of others' static data that @hunt accepts, or 0. */
static unsigned long search_statics(const struct hunt *hunt)
{
	unsigned long found = search(hunt, kernel_data(), NULL);
	const struct module *mod;
	unsigned int i;

	rcu_read_lock();
	sdepot_for_each_module(mod)
		for (i = 1; i < MODULE_REGIONS && READ_ONCE(mod->state) == MODULE_STATE_LIVE; i++)
			found = found ?: search(hunt, module_writable(mod, i), mod);
	rcu_read_unlock();
	return found;
}

static bool names_owner_alike(unsigned long ours, const struct module *our_module, unsigned long theirs,
			      const struct module *their_module)
{
	unsigned long at;

	for (at = 0; at < MAX_STRUCTURE && offset_in_symbol(ours + at) == at; at += sizeof(long))
		if (peek_word(ours + at) == (unsigned long)our_module)
			return offset_in_symbol(theirs + at) == at &&
			       peek_word(theirs + at) == (unsigned long)their_module;
	return false;
}

static bool is_link(const struct hunt *hunt, unsigned long link, const struct module *owner)
{
	unsigned long ours = peek_word(link), offset = offset_in_symbol(link), next;
	const struct module *mod = hunt->member->mod;

	/* list_del_rcu() leaves the way forward. */
	if (ours == (unsigned long)mod || offset >= MAX_STRUCTURE || offset_in_symbol(ours + offset) != offset ||
	    peek_word(link + sizeof(long)) == (unsigned long)LIST_POISON2)
		return false;
	next = peek_word(ours + offset);
	return (!next || !offset_in_symbol(next)) && names_owner_alike(ours, mod, link - offset, owner) &&
	       search_statics(&(struct hunt){ .target = { link - offset, 1 } });
}

/* Return the address of another's link to a variable of the module, or 0. */
unsigned long chained_into(const struct member *member)
{
	struct hunt hunt = { member, .accepts = is_link };
	unsigned long link = 0;
	unsigned int i;

	for (i = 1; i < MODULE_REGIONS && !link; i++) {
		hunt.target = module_writable(member->mod, i);
		link = hunt.target.size ? search_statics(&hunt) : 0;
	}
	return link;
}
