/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "show". */
#ifndef COMMANDS_SHOW_H
#define COMMANDS_SHOW_H

int cmd_show(void);

#endif /* COMMANDS_SHOW_H */
