// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/kallsyms.h>

#include "../slab/slab.h"
#include "words.h"

void make_one_word(char *text)
{
	for (; *text; text++)
		if (!isascii(*text) || !isgraph(*text))
			*text = *text == ' ' ? '_' : '?';
}

/* Return whether @addr is in a symbol. */
bool name_symbol(char name[PLACE_LEN], unsigned long addr)
{
	char symbol[KSYM_SYMBOL_LEN], *module;

	if (!addr)
		return false;
	sprint_symbol_no_offset(symbol, addr);
	if (str_has_prefix(symbol, "0x"))
		return false;
	module = strchr(symbol, ' ');
	if (module)
		*module++ = '\0';
	scnprintf(name, PLACE_LEN, "symbol:%s%s", symbol, module ?: "");
	return true;
}

bool is_static(unsigned long addr)
{
	char name[PLACE_LEN];

	return name_symbol(name, addr);
}

void name_place(char name[PLACE_LEN], unsigned long addr)
{
	char cache[SLAB_NAME_LEN];

	if (name_symbol(name, addr))
		;
	else if (slab_is_known() && slab_name_of(addr, cache))
		snprintf(name, PLACE_LEN, "slab:%s", cache);
	else
		strscpy(name, addr ? "memory" : "none", PLACE_LEN);
	make_one_word(name);
}
