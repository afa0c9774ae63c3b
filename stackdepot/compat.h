/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernel versions, each given the form of the newest. */
#ifndef _SDEPOT_COMPAT_H
#define _SDEPOT_COMPAT_H

#include <linux/module.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/version.h>

#define SDEPOT_BEFORE(major, minor) (LINUX_VERSION_CODE < KERNEL_VERSION(major, minor, 0))

/* The new shrinker, or NULL. */
static inline struct shrinker *sdepot_shrinker_register(const struct shrinker *ops)
{
#if SDEPOT_BEFORE(6, 7)
	struct shrinker *shrinker = kmemdup(ops, sizeof(*ops), GFP_KERNEL);

	if (shrinker && register_shrinker(shrinker, KBUILD_MODNAME)) {
		kfree(shrinker);
		return NULL;
	}
#else
	struct shrinker *shrinker = shrinker_alloc(0, KBUILD_MODNAME);

	if (shrinker) {
		shrinker->count_objects = ops->count_objects;
		shrinker->scan_objects = ops->scan_objects;
		shrinker->seeks = ops->seeks;
		shrinker_register(shrinker);
	}
#endif
	return shrinker;
}

#if SDEPOT_BEFORE(6, 7)
static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

#endif /* _SDEPOT_COMPAT_H */
