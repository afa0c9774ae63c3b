/* SPDX-License-Identifier: GPL-2.0 */
/* Messages to the user. Colour and progress appear only on a terminal. */
#ifndef COMMON_MESSAGES_H
#define COMMON_MESSAGES_H

#include <glib.h>

#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
#define __noreturn	__attribute__((__noreturn__))

enum colour { BOLD = 1, RED = 31, GREEN, YELLOW };

/* fail() exits, so whatever must be undone has to be registered with atexit(). */
void __noreturn __printf(1, 2) fail(const char *format, ...);
void __printf(1, 2) complain(const char *format, ...);
const GPtrArray *messages_so_far(void);
const char *fatal_message(void);
void __printf(1, 2) progress(const char *format, ...);
void __printf(2, 3) print_in(enum colour colour, const char *format, ...);

#endif /* COMMON_MESSAGES_H */
