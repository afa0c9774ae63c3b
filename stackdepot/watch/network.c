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

#include "../compat.h"
#include "watch.h"

#define MAX_PARTS	8192	/* on a packet's frag_list, as of IP fragments */
#define MAX_DEPTH	2	/* of such lists within each other */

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
	/* The second of two fast clones is no object, so no free would take its note away. */
	if (skb && skb->fclone != SKB_FCLONE_CLONE && !skb_shared(skb))
		set_notes(skb, KEY_GIVEN, dev);
}

struct census {
	struct watch *watch;
	struct xarray references;	/* by object, how many the stack's packets hold */
	struct sk_buff skb;
	struct skb_shared_info data;
	struct sock sk;
	struct net_device dev;
};

#define peek(copy, from) \
	(virt_addr_valid(from) && !copy_from_kernel_nofault(copy, from, sizeof(*(copy))))

static void forget_slab(struct census *census, const void *addr)
{
	if (addr && IS_ALIGNED((unsigned long)addr, KEY_ALIGN))
		sdepot_ledger_remove(census->watch->ledger, (unsigned long)addr);
}

/* Count one of the @total references to @object, and return whether that makes all of them. */
static bool count_reference(struct census *census, const void *object, unsigned long total)
{
	unsigned long index = (unsigned long)object;
	unsigned long n = xa_to_value(xa_load(&census->references, index)) + 1;

	if (xa_err(xa_store(&census->references, index, xa_mk_value(n), GFP_KERNEL)))
		atomic_long_inc(&census->watch->missed);
	return n == total;
}

static void count_page(struct census *census, struct page *page)
{
	unsigned long pfn = page_to_pfn(page);
	long total;

	/* Or the compiler would take the way back for granted. */
	OPTIMIZER_HIDE_VAR(pfn);
	if (!pfn_valid(pfn) || pfn_to_page(pfn) != page)
		return;
	page = compound_head(page);
	total = page_ref_count(page);
	/* All the fragments of a pool's page share one reference. */
	if (census->skb.pp_recycle)
		total += max(atomic_long_read(&page->pp_ref_count), 1L) - 1;
	if (count_reference(census, page, total))
		forget_pages(census->watch, page_to_pfn(page), compound_order(page));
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
	    !count_reference(census, addr, refcount_read(&skb->users)))
		return;
	forget_slab(census, addr);

	/* Clones share their data, and with it one reference to each of its parts. */
	if (!count_reference(census, skb_shinfo(skb),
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

static void visit_packet(struct census *census, const struct sk_buff *addr, bool given)
{
	const struct sk_buff_fclones *pair = (const void *)addr;
	int class = sdepot_ledger_class(census->watch->ledger, (unsigned long)addr);
	refcount_t halves;
	bool both;

	given |= class != SDEPOT_DIRECT && class != SDEPOT_INDIRECT;
	if (!is_held(census, addr, given))
		return;
	/* Where one fast clone of a pair has gone, what it left behind describes the other. */
	both = census->skb.fclone == SKB_FCLONE_ORIG && peek(&halves, &pair->fclone_ref) &&
	       refcount_read(&halves) == 2;
	count_packet(census, addr, MAX_DEPTH);
	if (both && is_held(census, &pair->skb2, given))
		count_packet(census, &pair->skb2, MAX_DEPTH);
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
	forget_slab(census, addr);
#ifdef CONFIG_SECURITY
	forget_slab(census, sk->sk_security);
#endif
}

static void visit(void *census, unsigned long key, size_t size)
{
	unsigned long kind = key % KEY_ALIGN;

	if (kind == KEY_PACKET || kind == KEY_GIVEN)
		visit_packet(census, (void *)(key - kind), kind == KEY_GIVEN);
	else if (kind == KEY_SLAB && size >= sizeof(struct sock))
		excuse_if_closing(census, (void *)key);
}

/* Strike out what only the network stack holds. The ledger's stats must be fresh. */
void network_excuse(struct watch *watch)
{
	struct census *census = kvmalloc(sizeof(*census), GFP_KERNEL);

	if (!census) {
		atomic_long_inc(&watch->missed);
		return;
	}
	census->watch = watch;
	xa_init(&census->references);
	sdepot_ledger_for_each(watch->ledger, visit, census);
	xa_destroy(&census->references);
	kvfree(census);
}
