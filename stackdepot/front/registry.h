/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_REGISTRY_H
#define _SDEPOT_REGISTRY_H

#include <linux/list.h>
#include <linux/mutex.h>

/* Every depot, oldest first. */
extern struct list_head sdepot_registry;
extern struct mutex sdepot_registry_lock;

struct sdepot *sdepot_registry_find(const char *typed);
int sdepot_check_budget(size_t max_bytes);
void sdepot_registry_exit(void);
int sdepot_shrinker_init(void);
void sdepot_shrinker_exit(void);

#endif /* _SDEPOT_REGISTRY_H */
