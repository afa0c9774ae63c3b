/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_REGISTRY_H
#define _SDEPOT_REGISTRY_H

#include <linux/list.h>
#include <linux/mutex.h>

struct sdepot;

/* Every depot, oldest first. */
extern struct list_head sdepot_registry;
extern struct mutex sdepot_registry_lock;

int sdepot_registry_add(struct sdepot *depot);
void sdepot_registry_remove(struct sdepot *depot);
struct sdepot *sdepot_registry_find(const char *typed);

#endif /* _SDEPOT_REGISTRY_H */
