// SPDX-License-Identifier: GPL-2.0
/* Prints the least cost of a round of fork, pipe, open, socket and directory work. For icount. */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS	5
#define REPEATS	40

static int must(int result)
{
	if (result < 0)
		err(1, "mix");
	return result;
}

static void pass(int to, int from)
{
	char text[256] = "";

	must(write(to, text, sizeof(text)));
	must(read(from, text, sizeof(text)));
	close(to);
	if (from != to)
		close(from);
}

static void work(void)
{
	struct sockaddr_in addr = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) }, {} };
	int fd[2], i;

	if (!must(fork()))
		_exit(0);
	must(wait(NULL));
	for (i = 0; i < 4; i++) {
		must(pipe(fd));
		pass(fd[1], fd[0]);
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, fd));
		pass(fd[1], fd[0]);
		fd[0] = must(socket(AF_INET, SOCK_DGRAM, 0));
		must(bind(fd[0], (void *)&addr, sizeof(addr)));
		must(connect(fd[0], (void *)&addr, sizeof(addr)));
		pass(fd[0], fd[0]);
		must(mkdir("/tmp/mix", 0700));
		close(must(open("/tmp/mix/file", O_CREAT | O_WRONLY, 0600)));
		close(must(open("/bin/busybox", O_RDONLY)));
		must(unlink("/tmp/mix/file"));
		must(rmdir("/tmp/mix"));
	}
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(void)
{
	long long best = 0;

	for (int round = 0; round < ROUNDS; round++) {
		long long cost = -now();

		for (int i = 0; i < REPEATS; i++)
			work();
		cost += now();
		best = round && best < cost ? best : cost;
	}
	printf("%lld\n", best / REPEATS);
	return 0;
}
