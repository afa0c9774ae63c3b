/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommand "report". */
#ifndef COMMANDS_REPORT_H
#define COMMANDS_REPORT_H

#include "formats/output.h"
#include "report/report.h"

int report_finish(const struct report *report, struct output *profile);
int cmd_report(void);

#endif /* COMMANDS_REPORT_H */
