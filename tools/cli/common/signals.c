// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/messages.h"
#include "common/signals.h"

volatile sig_atomic_t caught_signal, nr_signals;

void note_signal(int number)
{
	caught_signal = number;
	nr_signals++;
}

/* The user's command would inherit SIG_IGN, but not this handler. write() returns the error. */
static void let_write_fail(int number)
{
}

void catch_signals(void)
{
	const struct sigaction note = { .sa_handler = note_signal };

	sigaction(SIGINT, &note, NULL);
	sigaction(SIGTERM, &note, NULL);
	sigaction(SIGHUP, &note, NULL);
	signal(SIGPIPE, let_write_fail);
	signal(SIGXFSZ, let_write_fail);
	/* If our parent left this ignored, waitpid() would find no child. */
	signal(SIGCHLD, SIG_DFL);
}

void stop_if_signalled(void)
{
	if (!caught_signal)
		return;
	complain("interrupted");
	exit(128 + caught_signal);
}
