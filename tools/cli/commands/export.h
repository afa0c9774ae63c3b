/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "export". */
#ifndef COMMANDS_EXPORT_H
#define COMMANDS_EXPORT_H

int cmd_export(void);

#endif /* COMMANDS_EXPORT_H */
