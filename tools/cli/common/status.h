/* SPDX-License-Identifier: GPL-2.0 */
/* The exit statuses, as the manual page lists them. */
#ifndef COMMON_STATUS_H
#define COMMON_STATUS_H

enum exit_status {
	EXIT_CLEAN,
	EXIT_LEAKS,
	EXIT_ERROR,
	EXIT_INCONCLUSIVE,
	EXIT_COMMAND_FAILED,
	EXIT_INCIDENT,	/* the kernel warned or oopsed */
};

#endif /* COMMON_STATUS_H */
