// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/signals.h"
#include "system/child.h"
#include "system/health.h"

#define TICK_MS		100

/* How many more seconds a child gets after each of these. */
#define AFTER_OOPS	2	/* it may be waiting for a lock that the dead task held */
#define AFTER_WARNING	30
#define AFTER_SIGNAL	10
#define AFTER_KILL	1

struct waiter {
	pid_t child;
	int pidfd, status;
	int nr_signals;		/* that we have acted on */
	int64_t deadline;	/* 0 for none */
};

static bool stuck, adopts;
static int patience;

/*
 * While a call is made to fail, a child that fails is no news, and one may wait for ever for what
 * never comes. So each gets only @seconds. 0 ends that.
 */
void expect_failures(int seconds)
{
	patience = seconds;
}

bool failures_are_expected(void)
{
	return patience;
}

/* Keep the daemons of the user's command as our descendants. Then run one child at a time. */
void adopt_orphans(void)
{
	adopts = !prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (!adopts)
		complain("cannot adopt the command's daemons: %m; what they lose may count as unrelated");
}

/* Whether we have given up on a child that even SIGKILL did not end. */
bool a_child_is_stuck(void)
{
	return stuck;
}

static struct waiter waiter_for(pid_t child, int nr_signals_before)
{
	return (struct waiter){ child, syscall(SYS_pidfd_open, child, 0),
				.nr_signals = nr_signals_before };
}

static void limit_wait(struct waiter *waiter, int seconds)
{
	int64_t deadline = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;

	waiter->deadline = MIN(waiter->deadline ?: deadline, deadline);
}

static bool is_late(const struct waiter *waiter)
{
	return waiter->deadline && g_get_monotonic_time() >= waiter->deadline;
}

/* Wait for at most one tick, reading the kernel's log meanwhile. */
static bool has_ended(struct waiter *waiter)
{
	pid_t ended;

	health_wait(waiter->pidfd, TICK_MS);
	/* Reap orphans too, since the command may be waiting for one to disappear. */
	do
		ended = waitpid(adopts ? -1 : waiter->child, &waiter->status, WNOHANG);
	while (ended > 0 && ended != waiter->child);
	if (!ended)
		return false;
	close(waiter->pidfd);
	return true;
}

static bool kill_child(struct waiter *waiter)
{
	kill(waiter->child, SIGKILL);
	waiter->deadline = 0;
	limit_wait(waiter, AFTER_KILL);
	while (!is_late(waiter))
		if (has_ended(waiter))
			return true;
	close(waiter->pidfd);
	stuck = true;
	return false;
}

/*
 * Return false if the child is stuck. A signal to us is passed on, and a second one kills it. The
 * user's command may take as long as it likes, unless the kernel has oopsed.
 */
static bool wait_for(struct waiter *waiter, bool is_helper)
{
	bool passed_on = false;

	if (patience)
		limit_wait(waiter, patience);
	while (!has_ended(waiter)) {
		if (waiter->nr_signals != nr_signals) {
			waiter->nr_signals = nr_signals;
			kill(waiter->child, SIGTERM);
			if (passed_on || is_helper)
				limit_wait(waiter, passed_on ? 0 : AFTER_SIGNAL);
			passed_on = true;
		}
		if (kernel_oopsed())
			limit_wait(waiter, AFTER_OOPS);
		else if (is_helper && kernel_warned())
			limit_wait(waiter, AFTER_WARNING);
		if (is_late(waiter))
			return kill_child(waiter);
	}
	return true;
}

/* Start the user's command. Return its pid, or 0 after a complaint. */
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

/* Wait for the user's command, and complain if it failed. */
bool child_succeeded(pid_t child, const char *name)
{
	struct waiter waiter;

	if (!child)
		return false;
	waiter = waiter_for(child, 0);
	if (!wait_for(&waiter, false)) {
		complain("%s is stuck in the kernel, as pid %d", name, child);
		return false;
	}
	if (caught_signal)
		return true;
	if (patience)
		return !waiter.status;
	if (WIFSIGNALED(waiter.status))
		complain("%s was ended by a signal: %s", name, strsignal(WTERMSIG(waiter.status)));
	else if (waiter.status)
		complain("%s failed with status %d", name, WEXITSTATUS(waiter.status));
	return !waiter.status;
}

/*
 * An oops kills the task that it happens in, and a hung driver blocks its caller for ever. So make
 * such a call in a child. Return its result, from 0 to 255, or HELPER_KILLED or HELPER_STUCK.
 */
int run_in_helper(int (*call)(const void *arg), const void *arg)
{
	int nr_signals_before = nr_signals;
	pid_t child = fork();
	struct waiter waiter;

	/* With no process to spare, taking the risk is better than leaving a module loaded. */
	if (child < 0)
		return call(arg);
	if (!child) {
		/* A stuck helper must not hold our locks, or a pipe that someone reads to its end. */
		closefrom(0);
		_exit(call(arg));
	}
	waiter = waiter_for(child, nr_signals_before);
	if (!wait_for(&waiter, true))
		return HELPER_STUCK;
	return WIFEXITED(waiter.status) ? WEXITSTATUS(waiter.status) : HELPER_KILLED;
}
