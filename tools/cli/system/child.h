/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes: the user's command, and helpers for calls that may never return. */
#ifndef SYSTEM_CHILD_H
#define SYSTEM_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#define HELPER_KILLED	-1	/* by an oops or a signal */
#define HELPER_STUCK	-2	/* it is still in the kernel, and we have stopped waiting */

void adopt_orphans(void);
void expect_failures(int seconds);
bool failures_are_expected(void);
pid_t child_start(char **command, bool stdout_is_taken);
bool child_succeeded(pid_t child, const char *name);
int run_in_helper(int (*call)(const void *arg), const void *arg);
bool a_child_is_stuck(void);

#endif /* SYSTEM_CHILD_H */
