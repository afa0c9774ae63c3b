/* SPDX-License-Identifier: GPL-2.0 */
/* --fail-each and --fail: a trial for each of the driver's calls, with that call failing. */
#ifndef COMMANDS_FAIL_EACH_H
#define COMMANDS_FAIL_EACH_H

#include "commands/rounds.h"
#include "report/paths.h"

void fail_each_open_journal(const struct subject *subject);
struct paths *fail_each(const struct subject *subject, const struct trial *learning);

#endif /* COMMANDS_FAIL_EACH_H */
