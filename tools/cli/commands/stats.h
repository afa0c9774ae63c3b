/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "stats". */
#ifndef COMMANDS_STATS_H
#define COMMANDS_STATS_H

int cmd_stats(void);

#endif /* COMMANDS_STATS_H */
