// SPDX-License-Identifier: GPL-2.0
/* The census of packets that wait in the network stack, and of connections that are closing. */
#include "../compat.h"
#include "census.h"

#define MAX_PARTS	8192	/* on a packet's frag_list, as of IP fragments */
#define MAX_DEPTH	2	/* of such lists within each other */

static void forget_slab(struct census *census, const void *addr)
{
	if (addr && IS_ALIGNED((unsigned long)addr, KEY_ALIGN))
		sdepot_ledger_remove(census->watch->ledger, (unsigned long)addr);
}

static void count_page(struct census *census, struct page *page)
{
	long fragments;

	page = census_head_page(page);
	fragments = page && census->skb.pp_recycle ? atomic_long_read(&page->pp_ref_count) : 0;
	/* All the fragments of a pool's page share one reference. */
	if (fragments <= 1 || census_count(census, &page->pp_ref_count, 1, fragments))
		census_count_page(census, page, 1);
}

/* And not some other object of its size. */
static bool is_packet(const struct sk_buff *skb)
{
	return virt_addr_valid(skb->head) && skb->head <= skb->data &&
	       skb->data + skb_headlen(skb) == skb_tail_pointer(skb) &&
	       skb_tail_pointer(skb) <= skb_end_pointer(skb);
}

/* The stack holds a reference to the skb at @addr. It overwrites the census's copies. */
static void count_packet(struct census *census, const struct sk_buff *addr, unsigned int depth)
{
	const struct skb_shared_info *data = &census->data;
	const struct sk_buff *skb = &census->skb, *part, *next;
	unsigned int i;

	if (!peek(&census->skb, addr) || !is_packet(skb) || !peek(&census->data, skb_shinfo(skb)) ||
	    data->nr_frags > MAX_SKB_FRAGS ||
	    !census_count(census, addr, 1, refcount_read(&skb->users)))
		return;
	forget_slab(census, addr);

	/* Clones share their data, and with it one reference to each of its parts. */
	if (!census_count(census, skb_shinfo(skb), 1,
			  atomic_read(&data->dataref) & SKB_DATAREF_MASK))
		return;
	if (skb->head_frag)
		count_page(census, virt_to_page(skb->head));
	else
		forget_slab(census, skb->head);
	for (i = 0; i < data->nr_frags; i++)
		count_page(census, skb_frag_page(&data->frags[i]));
	for (part = data->frag_list, i = 0; depth && i < MAX_PARTS && peek(&next, &part->next);
	     part = next, i++)
		count_packet(census, part, depth - 1);
}

/* Whether the stack holds the skb at @addr. @given: the driver is not known to have it. */
static bool is_held(struct census *census, const struct sk_buff *addr, bool given)
{
	const struct sk_buff *skb = &census->skb;

	if (!peek(&census->skb, addr))
		return false;
	/* On no list or tree, it can yet be in the ring of a device that is to send it. */
	if (!skb->next)
		return given && peek(&census->dev, skb->dev) &&
		       census->dev.reg_state == NETREG_REGISTERED &&
		       census->dev.ifindex != skb->skb_iif;
	return given || (peek(&census->sk, skb->sk) && refcount_read(&census->sk.sk_refcnt) &&
			 sk_rmem_alloc_get(&census->sk) >= skb->truesize);
}

void network_visit_packet(struct census *census, const struct sk_buff *addr, enum watch_note note)
{
	const struct sk_buff_fclones *pair = (const void *)addr;
	bool given = note == NOTE_GIVEN ||
		     (note == NOTE_MADE && !census_is_leak(census, (unsigned long)addr));
	refcount_t halves;
	bool both;

	if (!is_held(census, addr, given))
		return;
	/* A hook that we could not follow may have taken it back. */
	if (census->watch->unseen_calls && census_is_leak(census, (unsigned long)addr) &&
	    !is_held(census, addr, false)) {
		census->in_doubt = true;
		return;
	}
	/* Where one fast clone of a pair has gone, what it left behind describes the other. */
	both = census->skb.fclone == SKB_FCLONE_ORIG && peek(&halves, &pair->fclone_ref) &&
	       refcount_read(&halves) == 2;
	count_packet(census, addr, MAX_DEPTH);
	if (both && is_held(census, &pair->skb2, given))
		count_packet(census, &pair->skb2, MAX_DEPTH);
}

static void count_socket(struct census *census, const struct sock *addr, unsigned long n)
{
	const struct sock *sk = &census->sk;

	if (!peek(&census->sk, addr) || !sock_flag(sk, SOCK_DEAD) ||
	    !census_count(census, addr, n, refcount_read(&sk->sk_refcnt)))
		return;
	forget_slab(census, addr);
#ifdef CONFIG_SECURITY
	forget_slab(census, sk->sk_security);
#endif
}

/* A connection holds itself until it has closed, and so does each of its timers while it runs. */
static unsigned long own_references(const struct tcp_sock *tcp)
{
	const struct inet_connection_sock *icsk = &tcp->inet_conn;
	const struct timer_list *timer = sdepot_icsk_timers(icsk);
	unsigned long n = 1 + timer_pending(&icsk->icsk_inet.sk.sk_timer);

	while (timer < sdepot_icsk_timers_end(icsk))
		n += timer_pending(timer++);
	return n + hrtimer_is_queued((struct hrtimer *)&tcp->pacing_timer) +
	       hrtimer_is_queued((struct hrtimer *)&tcp->compressed_ack_timer);
}

void network_visit_object(struct census *census, const struct sock *addr, size_t size)
{
	const struct sock *sk = &census->sk;

	/* An empty list points to itself, which tells a socket from other memory. */
	if (size < sizeof(*sk) || !peek(&census->sk, addr) ||
	    (void *)sk->sk_error_queue.next != &addr->sk_error_queue)
		return;

	if (!refcount_read(&sk->sk_refcnt)) {
		/* It waits for the packets that it sent. */
		count_socket(census, addr, 0);
	} else if (sk->sk_family == AF_UNIX) {
		/* The driver's connect() made the other end too, which holds the driver's. */
		if (!census_is_leak(census, (unsigned long)addr) && peek(&census->local, addr))
			count_socket(census, census->local.peer, 1);
	} else if (sock_flag(sk, SOCK_DEAD) && sk->sk_state != TCP_CLOSE) {
		if (sk_is_tcp(sk) && peek(&census->tcp, addr))
			count_socket(census, addr, own_references(&census->tcp));
		else if (sk->sk_type == SOCK_STREAM || sk->sk_type == SOCK_SEQPACKET)
			census->in_doubt |= census_is_leak(census, (unsigned long)addr);
	}
}
