// SPDX-License-Identifier: GPL-2.0
/* The network device sink0 never frees the packets that it is given to send. */
#include <linux/etherdevice.h>
#include <linux/module.h>

static bool mended;
module_param(mended, bool, 0);

static struct net_device *sink;

static netdev_tx_t sink_xmit(struct sk_buff *skb, struct net_device *dev)
{
	dev->stats.tx_dropped++;
	if (mended)
		dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops sink_ops = {
	.ndo_start_xmit = sink_xmit,
};

static void sink_setup(struct net_device *dev)
{
	ether_setup(dev);
	eth_hw_addr_random(dev);
	dev->netdev_ops = &sink_ops;
	dev->flags |= IFF_NOARP;
	dev->needs_free_netdev = true;
}

static int __init sink_init(void)
{
	int err;

	sink = alloc_netdev(0, "sink%d", NET_NAME_ENUM, sink_setup);
	if (!sink)
		return -ENOMEM;
	err = register_netdev(sink);
	if (err)
		free_netdev(sink);
	return err;
}
module_init(sink_init);

static void __exit sink_exit(void)
{
	unregister_netdev(sink);
}
module_exit(sink_exit);

MODULE_DESCRIPTION("Leaks the packets that others allocated");
MODULE_LICENSE("GPL");
