/* SPDX-License-Identifier: GPL-2.0 */
/* Putting one module into the kernel, and taking it out. A child process makes each call. */
#ifndef SYSTEM_INSERTION_H
#define SYSTEM_INSERTION_H

#include "system/claims.h"
#include "system/modinfo.h"

bool is_loaded(const char *name);
bool may_clean_up(void);
bool module_insert(const struct driver *driver, const struct claim *claim, const char *parameters,
		   bool may_fail);
int module_remove(const struct claim *claim, int tries);
const char *removal_error(int err);
char *module_holders(const char *name);

#endif /* SYSTEM_INSERTION_H */
