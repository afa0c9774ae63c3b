/* SPDX-License-Identifier: GPL-2.0 */
/* The names that retired addresses had while their code was loaded. */
#ifndef _SDEPOT_STORE_KEPT_NAMES_H
#define _SDEPOT_STORE_KEPT_NAMES_H

#include <linux/mutex.h>
#include <linux/rbtree_types.h>

#include "store.h"

/* Stored once in a depot, however many address tables and reloads need it. */
struct sdepot_name {
	struct rb_node node;
	const struct module *init_of;	/* if it names init text, for as long as that module is loaded */
	unsigned int refs;	/* from the tables' lists */
	char string[];
};

/* All the kept names of a depot. */
struct sdepot_kept {
	struct rb_root names;
	struct sdepot_budget *budget;
	struct mutex *lock;	/* the rewrite lock, which every change needs */
};

struct sdepot_name *sdepot_kept_intern(struct sdepot_kept *kept, const char *string, gfp_t gfp);
void sdepot_kept_module_goes(struct sdepot_kept *kept, const struct module *mod);
struct sdepot_name *sdepot_kept_find(const struct sdepot_addrs *addrs, u16 index);
u32 sdepot_kept_count(const struct sdepot_addrs *addrs);
size_t sdepot_kept_size(u32 count);
struct sdepot_name_list *sdepot_kept_alloc(struct sdepot_kept *kept, u32 max, gfp_t gfp);
void sdepot_kept_append(struct sdepot_name_list *list, u16 index, struct sdepot_name *name);
void sdepot_kept_replace(struct sdepot_kept *kept, struct sdepot_addrs *addrs,
			 struct sdepot_name_list *list);
void sdepot_kept_drop(struct sdepot_kept *kept, struct sdepot_addrs *addrs);

#endif /* _SDEPOT_STORE_KEPT_NAMES_H */
