/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "top". */
#ifndef COMMANDS_TOP_H
#define COMMANDS_TOP_H

int cmd_top(void);

#endif /* COMMANDS_TOP_H */
