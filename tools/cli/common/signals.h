/* SPDX-License-Identifier: GPL-2.0 */
/* A signal that asks us to stop only interrupts a wait, so that we can clean up first. */
#ifndef COMMON_SIGNALS_H
#define COMMON_SIGNALS_H

#include <signal.h>

extern volatile sig_atomic_t caught_signal;	/* the latest, or 0 */
extern volatile sig_atomic_t nr_signals;

void note_signal(int number);
void handle_stop_signals(const struct sigaction *action);
void catch_signals(void);
void stop_if_signalled(void);

#endif /* COMMON_SIGNALS_H */
