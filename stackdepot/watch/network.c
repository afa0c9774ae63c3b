// SPDX-License-Identifier: GPL-2.0
/*
 * A packet can wait in a socket, and a closed connection for its peer, long after the driver
 * that made it has gone. They are the network stack's to free. The driver may have leaked a
 * reference to the same memory, though, so each part is excused only if the stack's packets
 * account for all of its references.
 *
 * No lock could hold those packets still. They are read once nothing has been freed for
 * seconds, through copies that cannot fault, and no pointer in them is trusted.
 */
#include <linux/netdevice.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>
#include <net/sock.h>

#include "watch.h"

static void set_note(struct watch *watch, const void *skb, unsigned long kind)
{
	sdepot_ledger_remove(watch->ledger, (unsigned long)skb | KEY_PACKET);
	sdepot_ledger_remove(watch->ledger, (unsigned long)skb | KEY_GIVEN);
	if (kind)
		sdepot_ledger_note(watch->ledger, (unsigned long)skb | kind);
}

/* @dev is the device that is to send it, if any. */
static void set_notes(const void *skb, unsigned long kind, const struct net_device *dev)
{
	unsigned long sender = dev ? (unsigned long)dev->netdev_ops->ndo_start_xmit + 1 : 0;
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		if (!watch->whole_kernel)
			set_note(watch, skb, dev && watch_owns(watch, sender) ? 0 : kind);
	rcu_read_unlock_sched_notrace();
}

/* Anyone's, since it may become a clone of one of the driver's. */
void packet_made(const void *skb)
{
	if (skb)
		set_notes(skb, KEY_PACKET, NULL);
}

void packet_freed(const void *skb)
{
	freed_slab(skb);
	set_notes(skb, 0, NULL);
}

/* The stack now has it, to receive or else for @dev to send. */
void packet_given(const struct sk_buff *skb, const struct net_device *dev)
{
	const struct sk_buff *part;

	/* A pair of fast clones is one object, whose free would not take the note away. */
	if (!skb || skb->fclone || skb_shared(skb))
		return;
	set_notes(skb, KEY_GIVEN, dev);
	skb_walk_frags(skb, part)
		if (!part->fclone)
			set_notes(part, KEY_GIVEN, dev);
}

struct census {
	struct watch *watch;
	struct xarray references;	/* by object, how many the stack's packets hold */
	struct sk_buff skb;
	struct skb_shared_info data;
	struct sock sk;
};

#define peek(copy, from) \
	(virt_addr_valid(from) && !copy_from_kernel_nofault(copy, from, sizeof(*(copy))))

/* Count one of the @total references to @object, and return whether that makes all of them. */
static bool count_reference(struct census *census, const void *object, unsigned long total)
{
	unsigned long n = xa_to_value(xa_load(&census->references, (unsigned long)object)) + 1;

	if (xa_err(xa_store(&census->references, (unsigned long)object, xa_mk_value(n), GFP_KERNEL)))
		atomic_long_inc(&census->watch->missed);
	return n == total;
}

static void count_page(struct census *census, struct page *page)
{
	unsigned long pfn = page_to_pfn(page);

	/* Or the compiler would take the way back for granted. */
	OPTIMIZER_HIDE_VAR(pfn);
	if (!pfn_valid(pfn) || pfn_to_page(pfn) != page)
		return;
	page = compound_head(page);
	if (count_reference(census, page, page_ref_count(page)))
		forget_pages(census->watch, page_to_pfn(page), compound_order(page));
}

static bool waits_in_a_socket(struct census *census)
{
	const struct sk_buff *skb = &census->skb;

	return skb->next && peek(&census->sk, skb->sk) && refcount_read(&census->sk.sk_refcnt) &&
	       sk_rmem_alloc_get(&census->sk) >= skb->truesize;
}

static void count_packet(struct census *census, unsigned long addr, bool given)
{
	struct sdepot_ledger *ledger = census->watch->ledger;
	int class = sdepot_ledger_class(ledger, addr);
	bool made_by_driver = class == SDEPOT_DIRECT || class == SDEPOT_INDIRECT;
	const struct skb_shared_info *data = &census->data;
	const struct sk_buff *skb = &census->skb;
	unsigned int i;

	if (!peek(&census->skb, (void *)addr) || skb_shared(skb) ||
	    (made_by_driver && !given && !waits_in_a_socket(census)) ||
	    !peek(&census->data, skb_shinfo(skb)) || data->nr_frags > MAX_SKB_FRAGS)
		return;
	if (made_by_driver)
		sdepot_ledger_remove(ledger, addr);

	/* Clones share their data, and with it one reference to each of its pages. */
	if (!count_reference(census, skb_shinfo(skb), atomic_read(&data->dataref) & SKB_DATAREF_MASK) ||
	    !virt_addr_valid(skb->head))
		return;
	if (skb->head_frag)
		count_page(census, virt_to_page(skb->head));
	else if (IS_ALIGNED((unsigned long)skb->head, KEY_ALIGN))
		sdepot_ledger_remove(ledger, (unsigned long)skb->head);
	for (i = 0; i < data->nr_frags; i++)
		count_page(census, skb_frag_page(&data->frags[i]));
}

/* An empty list points to itself, which tells a socket from other memory. */
static void excuse_if_closing(struct census *census, const struct sock *addr)
{
	const struct sock *sk = &census->sk;

	if (!peek(&census->sk, addr) || (void *)sk->sk_error_queue.next != &addr->sk_error_queue ||
	    !sock_flag(sk, SOCK_DEAD))
		return;
	/* With no reference left, it waits for the packets that it sent. */
	if (refcount_read(&sk->sk_refcnt) && !(sk_is_tcp(sk) && sk->sk_state != TCP_CLOSE))
		return;
	sdepot_ledger_remove(census->watch->ledger, (unsigned long)addr);
#ifdef CONFIG_SECURITY
	if (sk->sk_security)
		sdepot_ledger_remove(census->watch->ledger, (unsigned long)sk->sk_security);
#endif
}

static void visit(void *census, unsigned long key, size_t size)
{
	unsigned long kind = key % KEY_ALIGN;

	if (kind == KEY_PACKET || kind == KEY_GIVEN)
		count_packet(census, key - kind, kind == KEY_GIVEN);
	else if (kind == KEY_SLAB && size >= sizeof(struct sock))
		excuse_if_closing(census, (void *)key);
}

/* Strike out what only the network stack holds. The ledger's stats must be fresh. */
void network_excuse(struct watch *watch)
{
	struct census *census = kmalloc(sizeof(*census), GFP_KERNEL);

	if (!census) {
		atomic_long_inc(&watch->missed);
		return;
	}
	census->watch = watch;
	xa_init(&census->references);
	sdepot_ledger_for_each(watch->ledger, visit, census);
	xa_destroy(&census->references);
	kfree(census);
}
