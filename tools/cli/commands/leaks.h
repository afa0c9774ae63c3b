/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "leaks": watch, load, run, unload, report. */
#ifndef COMMANDS_LEAKS_H
#define COMMANDS_LEAKS_H

int cmd_leaks(void);

#endif /* COMMANDS_LEAKS_H */
