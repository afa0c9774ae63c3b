/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Forced into a copy of sdepot.ko, so that its nth allocation fails, where n is written
 * to the parameter "fail_in". The kernel's own fault injection does not get past
 * kvmalloc(), which has a second way to try.
 */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

extern atomic_t sdepot_fail_in;
#ifdef FAILING_MAIN
atomic_t sdepot_fail_in;
EXPORT_SYMBOL_GPL(sdepot_fail_in);
module_param_named(fail_in, sdepot_fail_in.counter, int, 0600);
#endif

/* Even with __GFP_NOFAIL: a spent budget looks the same to the caller. */
#define fails() (!atomic_dec_if_positive(&sdepot_fail_in))

#undef kvmalloc
#undef kvmalloc_array
#undef kzalloc
#undef __vmalloc
#undef alloc_percpu
#define kvmalloc(size, gfp)	(fails() ? NULL : kvmalloc_node(size, gfp, NUMA_NO_NODE))
#define kvmalloc_array(n, size, gfp) kvmalloc((n) * (size), gfp)
#define kzalloc(size, gfp)	(fails() ? NULL : kzalloc_node(size, gfp, NUMA_NO_NODE))
#define __vmalloc(size, gfp)	(fails() ? NULL : __vmalloc_noprof(size, gfp))
#define alloc_percpu(type)	(fails() ? NULL : __alloc_percpu(sizeof(type), __alignof__(type)))
#define alloc_workqueue(...)	(fails() ? NULL : alloc_workqueue(__VA_ARGS__))
#define shrinker_alloc(...)	(fails() ? NULL : shrinker_alloc(__VA_ARGS__))
#define memdup_user_nul(...)	(fails() ? ERR_PTR(-ENOMEM) : memdup_user_nul(__VA_ARGS__))
#define xa_store(...)		(fails() ? xa_mk_internal(-ENOMEM) : xa_store(__VA_ARGS__))
#define single_open(...)	(fails() ? -ENOMEM : single_open(__VA_ARGS__))
#define seq_open_private(...)	(fails() ? -ENOMEM : seq_open_private(__VA_ARGS__))
#undef devm_add_action_or_reset
#define devm_add_action_or_reset(dev, action, data) \
	(fails() ? (action(data), -ENOMEM) : devm_add_action(dev, action, data))
