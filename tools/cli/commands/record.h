/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "record". */
#ifndef COMMANDS_RECORD_H
#define COMMANDS_RECORD_H

int cmd_record(void);

#endif /* COMMANDS_RECORD_H */
