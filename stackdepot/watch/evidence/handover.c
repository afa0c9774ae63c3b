// SPDX-License-Identifier: GPL-2.0
/*
 * Packets wait in sockets, pages in pipes and mappings, and connections close, long after their
 * driver has gone. Such an object is handed on if its holders account for all its references.
 */
#include <linux/slab.h>
#include <linux/tcp.h>

#include "../kernel_headers.h"
#include "../peek.h"
#include "handover.h"
#include "owners.h"

static enum handover page_handover(const struct object *object)
{
	struct page *page = (struct page *)object_address(object);
	struct page *end = page + BIT(key_order(object->key));
	long references = 0, mappings = 0;

	for (; page < end; page++) {
		mappings += max(atomic_read(&page->_mapcount) + 1, 0);
		if (PageTail(page) || !page_ref_count(page))
			continue;
		references += page_ref_count(page) + max(page_pool_fragments(page) - 1, 0L);
	}
	return references && references <= mappings + object->references ? HANDED_ON : NOT_HANDED_ON;
}

/* A connection holds itself until it has closed, and so does each of its timers while it runs. */
static unsigned int own_references(struct tcp_sock *tcp)
{
	struct inet_connection_sock *icsk = &tcp->inet_conn;

	return 1 + timer_pending(&icsk->icsk_inet.sk.sk_timer) + retransmit_timer_pending(icsk) +
	       timer_pending(&icsk->icsk_delack_timer) + keepalive_timer_pending(icsk) +
	       hrtimer_is_queued(&tcp->pacing_timer) + hrtimer_is_queued(&tcp->compressed_ack_timer);
}

static enum handover closed_socket_handover(const struct object *object, struct tcp_sock *copy)
{
	struct sock *sk = &copy->inet_conn.icsk_inet.sk;
	unsigned int references;

	if (!peek(sk, object_address(object)) || !sock_flag(sk, SOCK_DEAD))
		return NOT_HANDED_ON;
	references = refcount_read(&sk->sk_refcnt);
	/*
	 * A closed socket with no references only waits for its sent packets to be freed. The peer
	 * of a Unix socket holds one reference, which the scan has counted.
	 */
	if (references <= object->references)
		return HANDED_ON;
	if (sk->sk_family == AF_UNIX || sk->sk_state == TCP_CLOSE)
		return NOT_HANDED_ON;
	if (sk_is_tcp(sk) && peek(copy, object_address(object)))
		return references == own_references(copy) ? HANDED_ON : NOT_HANDED_ON;
	return sk->sk_type == SOCK_STREAM || sk->sk_type == SOCK_SEQPACKET ? MAYBE_HANDED_ON :
									     NOT_HANDED_ON;
}

static enum handover socket_handover(const struct object *object)
{
	struct tcp_sock *copy = kmalloc(sizeof(*copy), GFP_KERNEL);
	enum handover answer = copy ? closed_socket_handover(object, copy) : MAYBE_HANDED_ON;

	kfree_sensitive(copy);
	return answer;
}

/*
 * Whether the driver has handed @object on. @object must not be lost. Unless @scanned, nothing is
 * known of its holders.
 */
enum handover handover_of(const struct object *object, bool scanned)
{
	unsigned long addr = object_address(object);
	struct sk_buff skb;

	if (key_kind(object->key) == KEY_PAGES)
		return page_handover(object);
	if (key_kind(object->key) != KEY_SLAB)
		return NOT_HANDED_ON;
	if (object_is_socket(object))
		return socket_handover(object);
	if (object->size >= sizeof(skb) && peek_packet(&skb, addr) && refcount_read(&skb.users) == 1)
		return !scanned ? MAYBE_HANDED_ON :
		       object->hold > HOLD_STACK ? HANDED_ON : NOT_HANDED_ON;
	/* The data of a packet. */
	return object->references && object->references >= object->sharers ? HANDED_ON : NOT_HANDED_ON;
}
