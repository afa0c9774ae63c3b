/* SPDX-License-Identifier: GPL-2.0 */
/* What "sdepot leaks" tests: a driver of one or more modules, or one of its devices. */
#ifndef COMMANDS_SUBJECT_H
#define COMMANDS_SUBJECT_H

#include "report/suppress.h"
#include "system/device.h"

struct subject {
	const char *name;	/* of the first module, and so of the watch */
	GStrv modules;
	struct device *device;	/* NULL unless it is to be bound and unbound */
	GPtrArray *suppressions;
};

struct subject subject_choose(void);
bool subject_stays_loaded(const struct subject *subject);

#endif /* COMMANDS_SUBJECT_H */
