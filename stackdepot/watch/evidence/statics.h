/* SPDX-License-Identifier: GPL-2.0 */
/* The variables of the kernel and of its live modules. An @owner of NULL means the kernel. */
#ifndef _SDEPOT_WATCH_EVIDENCE_STATICS_H
#define _SDEPOT_WATCH_EVIDENCE_STATICS_H

#include "../compat.h"

/* A word of static data that could be a pointer. */
struct static_word {
	unsigned long where, value;
	const struct module *owner;
};

typedef bool (*static_word_fn)(void *data, const struct static_word *word);

unsigned long statics_find(static_word_fn accepts, void *data);
bool statics_have_symbols(const struct module *mod);
struct sdepot_range statics_variable_around(unsigned long addr, const struct module *owner);

#endif /* _SDEPOT_WATCH_EVIDENCE_STATICS_H */
