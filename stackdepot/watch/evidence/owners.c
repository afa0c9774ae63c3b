// SPDX-License-Identifier: GPL-2.0
/*
 * A driver may hand memory on and still leak a reference to it. So what it has handed on is
 * excused only if such pointers account for all its references. They are known by what lies
 * around them, in structs that the kernel's headers declare.
 */
#include <linux/skbuff.h>
#include <linux/splice.h>
#include <net/af_unix.h>

#include "../peek.h"
#include "owners.h"
#include "../slab/slab.h"

#define MAX_CLONES 1024

#define member_at(type, addr, member) peek_word((addr) + offsetof(type, member))

/* Return whether there is an skb at @addr, and not some other object. */
bool peek_packet(struct sk_buff *skb, unsigned long addr)
{
	return IS_ENABLED(CONFIG_NET) && peek(skb, addr) && virt_addr_valid(skb->head) &&
	       skb->head <= skb->data && skb->data + skb_headlen(skb) == skb_tail_pointer(skb) &&
	       skb_tail_pointer(skb) <= skb_end_pointer(skb);
}

/* An empty list points to itself, which tells a socket from other memory. */
static bool is_socket(unsigned long addr)
{
	return IS_ENABLED(CONFIG_NET) && member_at(struct sock, addr, sk_error_queue.next) ==
					 addr + offsetof(struct sock, sk_error_queue);
}

bool object_is_socket(const struct object *object)
{
	return key_kind(object->key) == KEY_SLAB && object->size >= sizeof(struct sock) &&
	       is_socket(object_address(object));
}

static bool fits(struct page *page, u32 offset, u32 len)
{
	return len && (u64)offset + len <= page_size(compound_head(page));
}

/* A buffer that has been read loses its operations, and keeps its page pointer. */
static bool is_pipe_buffer(unsigned long where)
{
	struct pipe_buffer buffer;

	return peek(&buffer, where - offsetof(struct pipe_buffer, page)) &&
	       fits(buffer.page, buffer.offset, buffer.len) && peek_word((unsigned long)&buffer.ops->release) &&
	       slab_usable_size(where);
}

/* Fragments are an array at the end of a packet's data, after a header that counts them. */
static bool is_packet_fragment(unsigned long where, struct page *page)
{
	const size_t header = offsetof(struct skb_shared_info, frags);
	struct skb_shared_info data;
	skb_frag_t fragment;
	unsigned int i;

	if (!peek(&fragment, where) || !fits(page, skb_frag_off(&fragment), skb_frag_size(&fragment)))
		return false;
	for (i = 0; i < MAX_SKB_FRAGS; i++)
		if (peek_bytes(&data, where - i * sizeof(fragment) - header, header) &&
		    i < data.nr_frags && data.nr_frags <= MAX_SKB_FRAGS &&
		    (atomic_read(&data.dataref) & SKB_DATAREF_MASK) - 1U < MAX_CLONES)
			return true;
	return false;
}

/* If @where is the head pointer of an skb, return how many skbs share its data. Else return 0. */
static unsigned int sharers_of_data(unsigned long where)
{
	unsigned long skb = where - offsetof(struct sk_buff, head);
	struct sk_buff copy;
	atomic_t count;

	if (!peek_packet(&copy, skb) || refcount_read(&copy.users) != 1 ||
	    !peek(&count, &skb_shinfo(&copy)->dataref))
		return 0;
	return atomic_read(&count) & SKB_DATAREF_MASK;
}

static bool is_unix_peer(unsigned long where)
{
	unsigned long addr = where - offsetof(struct unix_sock, peer);
	struct sock_common common;

	return is_socket(addr) && peek(&common, addr) && common.skc_family == AF_UNIX;
}

/*
 * Return 0 unless the pointer at @where, in the heap, owns a reference to @target. If it is
 * a packet's pointer to its data, return how many packets share that data, and else 1.
 */
unsigned int pointer_owns_reference(unsigned long where, unsigned long value,
				    const struct object *target)
{
	unsigned long first = object_address(target);

	if (key_kind(target->key) != KEY_PAGES)
		return value != first ? 0 : sharers_of_data(where) ?: is_unix_peer(where);
	if (value - first >= sizeof(struct page) << key_order(target->key))
		return sharers_of_data(where);
	return !((value - first) % sizeof(struct page)) &&
	       (is_pipe_buffer(where) || is_packet_fragment(where, (void *)value));
}
