// SPDX-License-Identifier: GPL-2.0
/* Opens sockets of many kinds, and leaves a child behind that never reads them. */
#include <err.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <unistd.h>

#include "deaf.h"

static int bound(int family, int type, const void *addr, socklen_t len)
{
	int fd = socket(family, type, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, addr, len))
		err(1, "family %d, type %d", family, type);
	return fd;
}

int main(void)
{
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_port = htons(DEAF_PORT) };
	struct sockaddr_nl nl = { AF_NETLINK, 0, DEAF_PORT, 1 << (DEAF_GROUP - 1) };
	int listener = bound(AF_INET, SOCK_STREAM, &in, sizeof(in)), i;

	for (i = 0; i < 2; i++, nl.nl_pid++) {
		bound(AF_INET, SOCK_DGRAM, &in, sizeof(in));
		bound(AF_NETLINK, SOCK_RAW, &nl, sizeof(nl));
	}
	if (listen(listener, 16) || socket(AF_INET, SOCK_RAW, IPPROTO_UDP) < 0)
		err(1, "inet");
	if (socket(AF_PACKET, SOCK_RAW, htons(ETH_P_ALL)) < 0 && errno != EAFNOSUPPORT)
		err(1, "packet");
	if (daemon(0, 0))
		err(1, "daemon");
	return pause();
}
