/* SPDX-License-Identifier: GPL-2.0 */
/* What the test drivers need to build on each of the kernels that the tests run. */
#ifndef _SDEPOT_TEST_KERNELS_H
#define _SDEPOT_TEST_KERNELS_H

#include <linux/gfp.h>
#include <linux/slab.h>
#include <linux/version.h>

#define BEFORE(major, minor) (KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

#if !BEFORE(6, 14)
#define alloc_pages_bulk_array alloc_pages_bulk
#endif

/* A cache that is not the driver's own, with objects of 4 KiB. */
#define shared_cache (kmalloc_caches[KMALLOC_NORMAL][12])

#endif /* _SDEPOT_TEST_KERNELS_H */
