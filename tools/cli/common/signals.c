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

static void handle_unless_ignored(int number, const struct sigaction *action)
{
	struct sigaction old;

	if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(number, action, NULL);
}

/*
 * What nohup has us ignore stays ignored. SIGINT is the exception: a script ignores it for each job
 * in the background, and may still send it to end a recording.
 */
void handle_stop_signals(const struct sigaction *action)
{
	sigaction(SIGINT, action, NULL);
	handle_unless_ignored(SIGTERM, action);
	handle_unless_ignored(SIGHUP, action);
}

void catch_signals(void)
{
	handle_stop_signals(&(struct sigaction){ .sa_handler = note_signal });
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
