/* SPDX-License-Identifier: GPL-2.0 */
/* A round loads or binds, runs the command, undoes that, and judges. A trial is one or more. */
#ifndef COMMANDS_ROUNDS_H
#define COMMANDS_ROUNDS_H

#include "commands/subject.h"
#include "report/calls.h"
#include "report/report.h"

struct trial {
	const char *request;	/* "learn", the site that is to fail, or NULL */

	struct report report;
	struct calls calls;	/* of its first round, if there is a request */
	bool reached;		/* some call did fail */
	bool stuck;		/* the driver or the device would not go, so no trial can follow */
	const char *pinned;	/* the module, if that is because it is in use */
	int seconds;
};

void trial_run(const struct subject *subject, struct trial *trial);

#endif /* COMMANDS_ROUNDS_H */
