// SPDX-License-Identifier: GPL-2.0
/* The user's command, and signals. A signal only interrupts a wait, so that we can tidy up. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"

volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
	caught_signal = number;
}

/* Unlike SIG_IGN, this is not passed on to the command. The write reports the error. */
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
}

void stop_if_signalled(void)
{
	if (!caught_signal)
		return;
	complain("interrupted");
	exit(128 + caught_signal);
}

/* Its pid, or 0 after a complaint. */
pid_t child_start(char **command, bool stdout_is_taken)
{
	g_autoptr(GError) error = NULL;
	GPid pid = 0;

	progress("%s", "");
	fflush(stdout);
	if (!g_spawn_async_with_fds(NULL, command, NULL,
				    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
				    G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
				    NULL, NULL, &pid, -1, stdout_is_taken ? STDERR_FILENO : -1, -1,
				    &error))
		complain("%s%s", error->message,
			 strchr(command[0], ' ') ? "; for a line of shell, use sh -c" : "");
	return pid;
}

/* Wait for it. A signal to us is passed on, and a second one kills it. */
bool child_succeeded(pid_t child, const char *name)
{
	bool passed_on = false;
	int status;

	if (!child)
		return false;
	do {
		if (caught_signal)
			kill(child, passed_on ? SIGKILL : SIGTERM);
		passed_on = caught_signal;
	} while (waitpid(child, &status, 0) < 0 && errno == EINTR);

	if (caught_signal)
		return true;
	if (WIFSIGNALED(status))
		complain("%s was ended by a signal: %s", name, strsignal(WTERMSIG(status)));
	else if (status)
		complain("%s failed with status %d", name, WEXITSTATUS(status));
	return !status;
}
