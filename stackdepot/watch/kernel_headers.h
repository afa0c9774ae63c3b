/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The headers that declare the hooked functions. features.sh looks for each function here,
 * and a hook whose function it does not find is left out.
 */
#ifndef _SDEPOT_WATCH_KERNEL_HEADERS_H
#define _SDEPOT_WATCH_KERNEL_HEADERS_H

#include <linux/cma.h>
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/ftrace.h>
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/module.h>
#include <linux/sched/debug.h>
#include <linux/shmem_fs.h>
#include <linux/skbuff.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <net/inet_connection_sock.h>
#include <net/xdp.h>
#include <trace/events/skb.h>

/* sparse does not know __has_include(), so only features.sh uses it. */
#ifndef SDEPOT_ASKING
#include "../features.h"
#else
#if __has_include(<net/page_pool/helpers.h>)
#define SDEPOT_HAS_PAGE_POOL_FOLDER 1
#endif
#endif

#ifdef SDEPOT_HAS_PAGE_POOL_FOLDER
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

#endif /* _SDEPOT_WATCH_KERNEL_HEADERS_H */
