// SPDX-License-Identifier: GPL-2.0
/* Opens sockets of many kinds, and leaves a child behind that never reads them. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

#include "deaf.h"

#define PAGE 4096

static int bound(int family, int type, const void *addr, socklen_t len)
{
	int fd = socket(family, type, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, addr, len))
		err(1, "family %d, type %d", family, type);
	return fd;
}

/* Keep one page in two pipes and another in a mapping, and then hang up. */
static void keep_pages(int from)
{
	void *window = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, from, 0);
	struct tcp_zerocopy_receive ask = { .address = (unsigned long)window, .length = PAGE };
	int first[2], second[2];
	char byte;

	if (pipe(first) || pipe(second) || splice(from, NULL, first[1], NULL, PAGE, 0) != PAGE ||
	    tee(first[0], second[1], PAGE, 0) != PAGE || recv(from, &byte, 1, MSG_PEEK) != 1 ||
	    getsockopt(from, IPPROTO_TCP, TCP_ZEROCOPY_RECEIVE, &ask, &(socklen_t){ sizeof(ask) }) ||
	    ask.length != PAGE || send(from, &byte, 1, 0) != 1)
		err(1, "keeping pages");
	close(from);
}

int main(void)
{
	struct sockaddr_un un = DEAF_UNIX;
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_port = htons(DEAF_PORT) };
	struct sockaddr_nl nl = { AF_NETLINK, 0, DEAF_PORT, 1 << (DEAF_GROUP - 1) };
	int listener = bound(AF_INET, SOCK_STREAM, &in, sizeof(in)), keeper, i;

	for (i = 0; i < 2; i++, nl.nl_pid++) {
		bound(AF_INET, SOCK_DGRAM, &in, sizeof(in));
		bound(AF_NETLINK, SOCK_RAW, &nl, sizeof(nl));
	}
	if (listen(listener, 16) || socket(AF_INET, SOCK_RAW, IPPROTO_UDP) < 0)
		err(1, "inet");
	if (socket(AF_PACKET, SOCK_RAW, htons(ETH_P_ALL)) < 0 && errno != EAFNOSUPPORT)
		err(1, "packet");
	if (listen(bound(AF_UNIX, SOCK_STREAM, &un, sizeof(un)), 16))
		err(1, "unix");
	in.sin_port = htons(DEAF_KEEPER);
	keeper = bound(AF_INET, SOCK_STREAM, &in, sizeof(in));
	if (listen(keeper, 16) || daemon(0, 1))
		err(1, "daemon");
	for (;;)
		keep_pages(accept(keeper, NULL, NULL));
}
