// SPDX-License-Identifier: GPL-2.0
/*
 * A network driver whose packets outlive it, in the sockets of ../helpers/deaf.c and elsewhere.
 * With leak=1 it also keeps references, and logs what a report of them must say.
 */
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/udp.h>
#include <linux/un.h>
#include <net/ip.h>
#include <net/netlink.h>
#include <net/udp.h>

#include "../helpers/deaf.h"
#include "kernels.h"
#include "planted.h"

#if BEFORE(6, 6)
#include <net/page_pool.h>
#else
#include <net/page_pool/helpers.h>
#endif

#define LOCAL		0x0a070001	/* 10.7.0.1 and its net, as packets.sh sets them up */
#define PEER		0x0a070002
#define EVERYONE	0x0a0700ff
#define SILENT		0x0a080002	/* on another device, and never answers */
#define PAYLOAD		16
#define DATA_BYTES	1024

static bool leak;
module_param(leak, bool, 0);
static bool multipath;
module_param(multipath, bool, 0);

static struct net_device *dev;
static struct sk_buff_head forgotten;

static struct sk_buff *addressed(struct sk_buff *skb, u32 to, u16 fragment)
{
	struct iphdr *ip;
	struct udphdr *udp;

	skb_reserve(skb, NET_SKB_PAD);
	ip = skb_put_zero(skb, sizeof(*ip) + sizeof(*udp) + 4);
	udp = (void *)(ip + 1);
	*ip = (struct iphdr){ .version = 4, .ihl = 5, .ttl = 9, .protocol = IPPROTO_UDP,
			      .tot_len = htons(skb->len), .frag_off = htons(fragment),
			      .saddr = htonl(PEER), .daddr = htonl(to) };
	ip_send_check(ip);
	*udp = (struct udphdr){ htons(9), htons(DEAF_PORT), htons(skb->len - sizeof(*ip)) };
	skb->dev = dev;
	skb->protocol = htons(ETH_P_IP);
	skb_reset_mac_header(skb);
	skb_reset_network_header(skb);
	return skb;
}

static __always_inline struct sk_buff *new_skb(void)
{
	return alloc_skb(SKB_WITH_OVERHEAD(DATA_BYTES), GFP_KERNEL);
}

static struct sk_buff *with_page(struct page *page)
{
	struct sk_buff *skb = addressed(new_skb(), LOCAL, 0);

	skb_add_rx_frag(skb, 0, page, 0, PAYLOAD, PAGE_SIZE);
	return skb;
}

/* In our own context, where what the stack allocates has our frames. */
static void receive_now(struct sk_buff *skb)
{
	local_bh_disable();
	netif_receive_skb(skb);
	local_bh_enable();
}

/* It must count the page, which the stack would otherwise trim off. */
static void receive_paged(struct sk_buff *skb)
{
	struct iphdr *ip = ip_hdr(skb);

	ip->tot_len = htons(skb->len);
	ip_send_check(ip);
	((struct udphdr *)(ip + 1))->len = htons(skb->len - sizeof(*ip));
	netif_rx(skb);
}

static struct sk_buff *with_list(void)
{
	struct sk_buff *skb = addressed(new_skb(), LOCAL, 0), *part = new_skb();

	skb_put_zero(part, PAYLOAD);
	skb_shinfo(skb)->frag_list = part;
	skb->len += PAYLOAD;
	skb->data_len += PAYLOAD;
	skb->truesize += part->truesize;
	return skb;
}

static void receive_all_kinds(void)
{
	struct page *page = alloc_pages(GFP_KERNEL | __GFP_COMP, 1);

	netif_rx(addressed(new_skb(), LOCAL, 0));
	netif_rx(addressed(new_skb(), LOCAL, IP_MF));
	netif_rx(addressed(new_skb(), EVERYONE, 0));
	receive_now(addressed(new_skb(), EVERYONE, 0));

	receive_paged(with_list());

	page_ref_add(page, 2);
	receive_paged(with_page(page));
	netif_rx(addressed(build_skb(page_address(page) + SZ_2K, SZ_2K), LOCAL, 0));
	netif_rx(addressed(build_skb(page_address(page) + SZ_4K, SZ_2K), LOCAL, 0));
}

/* Two fragments of one page, of which a leak keeps one. */
static noinline __maybe_unused void receive_from_a_pool(void)
{
	struct page_pool *pool = page_pool_create(&(struct page_pool_params){
		.pool_size = 8, .nid = NUMA_NO_NODE, .flags = BEFORE(6, 7) ? BIT(2) : 0 });
	unsigned int offset, i;

	for (i = 0; i < 2; i++) {
		struct page *page = page_pool_alloc_frag(pool, &offset, SZ_1K, GFP_KERNEL);
		struct sk_buff *skb;

		if (leak && i) {
			planted(indirect, pages, 1, PAGE_SIZE);
			break;
		}
		skb = with_page(page);
		skb_mark_for_recycle(skb);
		receive_paged(skb);
	}
	page_pool_destroy(pool);
}

static struct sk_buff *news(void)
{
	struct sk_buff *skb = nlmsg_new(PAYLOAD, GFP_KERNEL);

	nlmsg_put(skb, 0, 0, NLMSG_NOOP, PAYLOAD, 0);
	return skb;
}

static void tell_listeners(void)
{
	WARN_ON(nlmsg_unicast(init_net.rtnl, news(), DEAF_PORT));
	WARN_ON(nlmsg_multicast(init_net.rtnl, news(), 0, DEAF_GROUP, GFP_KERNEL));
}

static void send_page(struct socket *sock, struct page *page)
{
#if !BEFORE(6, 5)
	struct msghdr msg = { .msg_flags = MSG_SPLICE_PAGES };
	struct bio_vec vec = { page, PAGE_SIZE };

	iov_iter_bvec(&msg.msg_iter, ITER_SOURCE, &vec, 1, PAGE_SIZE);
	WARN_ON(sock_sendmsg(sock, &msg) != PAGE_SIZE);
#else
	WARN_ON(kernel_sendpage(sock, page, 0, PAGE_SIZE, 0) != PAGE_SIZE);
#endif
	put_page(page);
}

static __always_inline struct socket *dial(int type, int protocol, u32 to, u16 port)
{
	struct sockaddr_in addr = { AF_INET, htons(port), { htonl(to) } };
	struct socket *sock;

	WARN_ON(sock_create_kern(&init_net, AF_INET, type, protocol, &sock));
	WARN_ON(kernel_connect(sock, (void *)&addr, sizeof(addr), 0));
	return sock;
}

static __always_inline struct socket *dial_tcp(u16 port)
{
	return dial(SOCK_STREAM, 0, INADDR_LOOPBACK, port);
}

static __always_inline struct socket *dial_unix(void)
{
	struct sockaddr_un addr = DEAF_UNIX;
	struct socket *sock;

	WARN_ON(sock_create_kern(&init_net, AF_UNIX, SOCK_STREAM, 0, &sock));
	WARN_ON(kernel_connect(sock, (void *)&addr, sizeof(addr), 0));
	return sock;
}

static noinline void say_and_hang_up(struct socket *sock, size_t len)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT };
	void *words = kzalloc(len, GFP_KERNEL);

	if (sock->type == SOCK_STREAM)
		send_page(sock, alloc_page(GFP_KERNEL | __GFP_ZERO));
	WARN_ON(kernel_sendmsg(sock, &msg, &(struct kvec){ words, len }, 1, len) <= 0);
	sock_release(sock);
	kfree(words);
}

/* One ends in pipes and one in a mapping. A leak keeps a reference to each. */
static noinline void give_pages_away(void)
{
	struct socket *sock = dial_tcp(DEAF_KEEPER);
	char receipt;
	int i;

	for (i = 0; i < 2; i++) {
		struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);

		page_ref_add(page, leak);
		send_page(sock, page);
	}
	WARN_ON(kernel_recvmsg(sock, &(struct msghdr){}, &(struct kvec){ &receipt, 1 }, 1, 1, 0) != 1);
	sock_release(sock);
	if (leak)
		planted(direct, pages, 2, 2 * PAGE_SIZE);
}

static noinline void leak_packet_reference(void)
{
	netif_rx(skb_get(addressed(new_skb(), LOCAL, 0)));
	planted(direct, slab, 2, sizeof(struct sk_buff) + DATA_BYTES);
}

static noinline void leak_page_reference(void)
{
	struct page *page = alloc_page(GFP_KERNEL);

	get_page(page);
	receive_paged(with_page(page));
	planted(direct, pages, 1, PAGE_SIZE);
}

static noinline void leak_in_transmit(void)
{
	struct sk_buff *skb = addressed(netdev_alloc_skb(dev, ETH_DATA_LEN), PEER, 0);

	/* The stack forwards it back to us. Its data is a page fragment, and does not count. */
	ip_hdr(skb)->saddr = htonl(PEER + 1);
	ip_send_check(ip_hdr(skb));
	netif_rx(skb);
	planted(direct, slab, 1, sizeof(struct sk_buff));
}

static __always_inline struct sk_buff *packet_for(const struct packet_type *type)
{
	struct sk_buff *skb = addressed(new_skb(), LOCAL, 0);

	skb->protocol = type->type;
	skb->dev = init_net.loopback_dev;
	return skb;
}

static int swallow(struct sk_buff *skb, struct net_device *dev, struct packet_type *type,
		   struct net_device *first)
{
	if (skb->mark)
		__skb_queue_tail(&forgotten, skb);
	return NET_RX_SUCCESS;
}

static noinline void leak_in_protocol(void)
{
	static struct packet_type type = { .type = htons(ETH_P_802_EX1), .func = swallow };
	int on_a_list;

	dev_add_pack(&type);
	for (on_a_list = 0; on_a_list < 2; on_a_list++) {
		struct sk_buff *skb = packet_for(&type);

		skb->mark = on_a_list;
		receive_now(skb);
	}
	dev_remove_pack(&type);
	planted(direct, slab, 4, 2 * (sizeof(struct sk_buff) + DATA_BYTES));
}

static void swallow_all(struct list_head *list, struct packet_type *type, struct net_device *first)
{
	struct sk_buff *skb, *next;

	list_for_each_entry_safe(skb, next, list, list) {
		skb_list_del_init(skb);
		__skb_queue_tail(&forgotten, skb);
	}
}

static noinline void leak_in_list(void)
{
	static struct packet_type type = {
		.type = htons(ETH_P_802_EX1), .func = swallow, .list_func = swallow_all };
	LIST_HEAD(list);
	int i;

	dev_add_pack(&type);
	for (i = 0; i < 3; i++)
		list_add_tail(&packet_for(&type)->list, &list);
	local_bh_disable();
	netif_receive_skb_list(&list);
	local_bh_enable();
	dev_remove_pack(&type);
	planted(direct, slab, 6, 3 * (sizeof(struct sk_buff) + DATA_BYTES));
}

/* Like anything inline, it has no place for ftrace. */
static notrace int swallow_unseen(struct sk_buff *skb, struct net_device *dev,
				  struct packet_type *type, struct net_device *first)
{
	__skb_queue_tail(&forgotten, skb);
	return NET_RX_SUCCESS;
}

static noinline void leak_in_untraced_protocol(void)
{
	static struct packet_type type = { .type = htons(ETH_P_802_EX1), .func = swallow_unseen };

	dev_add_pack(&type);
	receive_now(packet_for(&type));
	dev_remove_pack(&type);
	planted(direct, slab, 2, sizeof(struct sk_buff) + DATA_BYTES);
}

/* It looks at every packet that we receive, and lets the unmarked ones pass. */
static rx_handler_result_t inspect(struct sk_buff **skb)
{
	if (!(*skb)->mark)
		return RX_HANDLER_PASS;
	__skb_queue_tail(&forgotten, *skb);
	return RX_HANDLER_CONSUMED;
}

static noinline void leak_in_handler(void)
{
	struct sk_buff *skb = addressed(new_skb(), LOCAL, 0);

	skb->mark = 1;
	receive_now(skb);
	planted(direct, slab, 2, sizeof(struct sk_buff) + DATA_BYTES);
}

static noinline void leak_from_own_socket(void)
{
	struct sockaddr_in addr = { AF_INET, htons(DEAF_KEEPER) };
	struct sk_buff *skb = addressed(new_skb(), LOCAL, 0);
	struct socket *sock;
	int err;

	((struct udphdr *)(ip_hdr(skb) + 1))->dest = addr.sin_port;
	WARN_ON(sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, 0, &sock));
	WARN_ON(kernel_bind(sock, (void *)&addr, sizeof(addr)));
	receive_now(skb);
	WARN_ON(skb_recv_udp(sock->sk, MSG_DONTWAIT, &err) != skb);
	__skb_queue_tail(&forgotten, skb);
	sock_release(sock);
	planted(direct, slab, 2, sizeof(struct sk_buff) + DATA_BYTES);
}

/* The sizes of these depend on the kernel. */
static noinline void forget_to_hang_up(void)
{
	dial_tcp(DEAF_PORT);
}

static noinline void forget_closing_connections(void)
{
	struct socket *tcp = dial_tcp(DEAF_PORT), *local = dial_unix();

	sock_hold(tcp->sk);
	sock_hold(local->sk);
	say_and_hang_up(tcp, SZ_256K);
	say_and_hang_up(local, PAYLOAD);
}

static noinline void forget_a_socket_reference(void)
{
	struct socket *sock;

	WARN_ON(sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0, &sock));
	sock_hold(sock->sk);
	sock_release(sock);
}

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
	if (!leak || ip_hdr(skb)->saddr != htonl(PEER + 1))
		dev_kfree_skb(skb);
	return NETDEV_TX_OK;
}

static int deliver(const char *text, const struct kernel_param *kp)
{
	receive_all_kinds();
	if (IS_ENABLED(CONFIG_PAGE_POOL))
		receive_from_a_pool();
	tell_listeners();
	dev_queue_xmit(addressed(new_skb(), PEER, 0));
	give_pages_away();
	say_and_hang_up(dial(SOCK_DGRAM, 0, LOCAL, DEAF_PORT), PAYLOAD);
	say_and_hang_up(dial_unix(), PAYLOAD);
	say_and_hang_up(dial_tcp(DEAF_PORT), PAYLOAD);
	/* More than the peer takes, so the connection cannot end. */
	say_and_hang_up(dial_tcp(DEAF_PORT), SZ_256K);
	say_and_hang_up(dial(SOCK_DGRAM, 0, SILENT, DEAF_PORT), PAYLOAD);
	if (multipath)
		say_and_hang_up(dial(SOCK_STREAM, IPPROTO_MPTCP, INADDR_LOOPBACK, DEAF_PORT), SZ_256K);
	if (leak) {
		leak_packet_reference();
		leak_page_reference();
		leak_in_transmit();
		leak_in_protocol();
		leak_in_list();
		leak_in_untraced_protocol();
		leak_in_handler();
		leak_from_own_socket();
		forget_to_hang_up();
		forget_closing_connections();
		forget_a_socket_reference();
	}
	return 0;
}
module_param_call(deliver, deliver, NULL, NULL, 0200);

static void setup(struct net_device *dev)
{
	static const struct net_device_ops ops = { .ndo_start_xmit = transmit };

	dev->netdev_ops = &ops;
	dev->type = ARPHRD_NONE;
	dev->flags = IFF_NOARP | IFF_BROADCAST;
	dev->mtu = ETH_DATA_LEN;
	dev->needs_free_netdev = true;
}

static int __init courier_init(void)
{
	int err;

	__skb_queue_head_init(&forgotten);
	dev = alloc_netdev(0, "courier0", NET_NAME_PREDICTABLE, setup);
	rtnl_lock();
	err = register_netdevice(dev) ?: netdev_rx_handler_register(dev, inspect, NULL);
	rtnl_unlock();
	return err;
}
module_init(courier_init);

static void __exit courier_exit(void)
{
	unregister_netdev(dev);
}
module_exit(courier_exit);

MODULE_DESCRIPTION("Leaves packets in the network stack, for tests");
MODULE_LICENSE("GPL");
