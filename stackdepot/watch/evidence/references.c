// SPDX-License-Identifier: GPL-2.0
/*
 * A driver may hand memory on and still leak a reference to it. So what it has handed on is
 * excused only if such pointers account for all its references. They are known by what lies
 * around them, in structs that the kernel's headers declare.
 */
#include <linux/skbuff.h>
#include <net/af_unix.h>

#include "../peek.h"
#include "references.h"

#define member_at(type, addr, member) peek_word((addr) + offsetof(type, member))

bool is_packet(unsigned long addr, unsigned int *users)
{
	struct sk_buff skb;

	if (!IS_ENABLED(CONFIG_NET) || !peek(&skb, addr) || !virt_addr_valid(skb.head) ||
	    skb.head > skb.data || skb.data + skb_headlen(&skb) != skb_tail_pointer(&skb) ||
	    skb_tail_pointer(&skb) > skb_end_pointer(&skb))
		return false;
	*users = refcount_read(&skb.users);
	return true;
}

/* An empty list points to itself, which tells a socket from other memory. */
bool is_socket(unsigned long addr)
{
	return IS_ENABLED(CONFIG_NET) && member_at(struct sock, addr, sk_error_queue.next) ==
					 addr + offsetof(struct sock, sk_error_queue);
}

/* A packet's fragment, a pipe's buffer and a bio's vector are each a page, an offset and a length. */
static bool is_span_of(unsigned long where, struct page *page)
{
	u32 span[2];

	return peek(&span, where + sizeof(page)) && (span[0] || span[1]) &&
	       (u64)span[0] + span[1] <= page_size(compound_head(page));
}

static bool is_data_of_packet(unsigned long where)
{
	unsigned int users;

	return is_packet(where - offsetof(struct sk_buff, head), &users) && users == 1;
}

static bool is_unix_peer(unsigned long where)
{
	unsigned long addr = where - offsetof(struct unix_sock, peer);
	struct sock_common common;

	return is_socket(addr) && peek(&common, addr) && common.skc_family == AF_UNIX;
}

/* Whether the pointer at @where, in the heap, owns a reference to @target. */
bool pointer_owns_reference(unsigned long where, unsigned long value, const struct object *target)
{
	unsigned long first = object_address(target);

	if (key_kind(target->key) == KEY_PAGES &&
	    value - first < sizeof(struct page) << key_order(target->key))
		return !((value - first) % sizeof(struct page)) && is_span_of(where, (void *)value);
	if (key_kind(target->key) == KEY_PAGES)
		return is_data_of_packet(where);
	return value == first && (is_data_of_packet(where) || is_unix_peer(where));
}
