/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands "watch", "unwatch" and "mark". */
#ifndef COMMANDS_WATCH_H
#define COMMANDS_WATCH_H

int cmd_watch(void);
int cmd_unwatch(void);
int cmd_mark(void);

#endif /* COMMANDS_WATCH_H */
