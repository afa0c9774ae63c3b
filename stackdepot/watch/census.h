/* SPDX-License-Identifier: GPL-2.0 */
/* Between census.c and network.c. */
#ifndef _SDEPOT_CENSUS_H
#define _SDEPOT_CENSUS_H

#include <linux/netdevice.h>
#include <linux/pipe_fs_i.h>
#include <linux/tcp.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>
#include <net/af_unix.h>

#include "watch.h"

struct census {
	struct watch *watch;
	struct xarray references;	/* by object, how many were found */
	bool in_doubt;

	/* Copies, too large for a stack. */
	struct sk_buff skb;
	struct skb_shared_info data;
	struct net_device dev;
	union {
		struct sock sk;
		struct tcp_sock tcp;
		struct unix_sock local;
		struct pipe_inode_info pipe;
	};
};

#define peek(copy, from) \
	(virt_addr_valid(from) && !copy_from_kernel_nofault(copy, from, sizeof(*(copy))))

bool census_count(struct census *census, const void *object, unsigned long n, unsigned long total);
struct page *census_head_page(struct page *page);
void census_count_page(struct census *census, struct page *head, unsigned long n);
bool census_is_leak(const struct census *census, unsigned long key);

void network_visit_packet(struct census *census, const struct sk_buff *addr, enum watch_note note);
void network_visit_object(struct census *census, const struct sock *addr, size_t size);

#endif /* _SDEPOT_CENSUS_H */
