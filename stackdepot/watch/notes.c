// SPDX-License-Identifier: GPL-2.0
/* Who may come to hold a driver's memory, noted as packets and pipes change hands. */
#include <linux/netdevice.h>
#include <linux/uaccess.h>

#include "watch.h"

static unsigned long key_of(const void *object)
{
	return (unsigned long)object | KEY_NOTE;
}

static ssize_t note_of(const struct watch *watch, const void *object)
{
	return sdepot_ledger_adjust(watch->ledger, key_of(object), 0);
}

static void set_note(struct watch *watch, const void *object, enum watch_note note)
{
	/* The whole kernel never goes, so it needs no census. */
	if (watch->whole_kernel || !object)
		return;
	sdepot_ledger_remove(watch->ledger, key_of(object));
	if (note)
		sdepot_ledger_note(watch->ledger, key_of(object), note);
}

void note_object(const void *object, enum watch_note note)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		set_note(watch, object, note);
	rcu_read_unlock_sched_notrace();
}

void packet_freed(const void *skb)
{
	freed_slab(skb);
	note_object(skb, NOTE_NONE);
}

/*
 * The network stack now has it, for @dev to send or @sk to read, or else to find out whose it
 * is. Where the device or the socket is a driver's own, that driver has it.
 */
void packet_given(const struct sk_buff *skb, const struct net_device *dev, const struct sock *sk)
{
	struct watch *watch;

	/* The second of two fast clones is no object, so no free would take its note away. */
	if (!skb || skb->fclone == SKB_FCLONE_CLONE || skb_shared(skb))
		return;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		bool own = dev ? watch_owns(watch, (unsigned long)dev->netdev_ops->ndo_start_xmit + 1) :
			   sk && sdepot_ledger_adjust(watch->ledger, (unsigned long)sk, 0) >= 0;

		set_note(watch, skb, own ? NOTE_TAKEN : NOTE_GIVEN);
	}
	rcu_read_unlock_sched_notrace();
}

/* The note of @skb, which may be any value, if it is a packet. Then @links is a copy of its own. */
static enum watch_note read_packet(const struct watch *watch, const struct sk_buff *skb,
				   struct list_head *links)
{
	ssize_t note = IS_ALIGNED((unsigned long)skb, KEY_ALIGN) ? note_of(watch, skb) : NOTE_NONE;

	if (note <= NOTE_NONE || note == NOTE_PIPE || get_kernel_nofault(*links, &skb->list))
		return NOTE_NONE;
	return note;
}

static void note_if_packet(struct watch *watch, const struct sk_buff *skb)
{
	struct list_head links;
	enum watch_note note = read_packet(watch, skb, &links);

	/* One that is on a list is not being handed over, but was left in a register. */
	if (note && note != NOTE_TAKEN && !links.next)
		set_note(watch, skb, NOTE_TAKEN);
}

/* No packet can come twice, since each has to point back to the one before. */
static void note_if_list(struct watch *watch, const void *prev, const struct sk_buff *skb)
{
	struct list_head links;

	for (; read_packet(watch, skb, &links) && links.prev == prev; skb = (void *)links.next) {
		set_note(watch, skb, NOTE_TAKEN);
		prev = skb;
	}
}

/* Of a call into the driver. Every kind of protocol hook has the packet in one of these two. */
void note_arguments(struct watch *watch, unsigned long first, unsigned long second)
{
	struct sk_buff *skb = (void *)first;

	/* Some get the address of their caller's variable: a pointer, or the head of a list. */
	if (first - (unsigned long)__builtin_frame_address(0) < THREAD_SIZE &&
	    !get_kernel_nofault(skb, (struct sk_buff **)first))
		note_if_list(watch, (void *)first, skb);
	note_if_packet(watch, skb);
	note_if_packet(watch, (void *)second);
}
