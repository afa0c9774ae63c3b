/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and unloading modules, ours and the user's, and putting things back as they were. */
#ifndef SYSTEM_LOADER_H
#define SYSTEM_LOADER_H

#include "system/modinfo.h"

bool is_loaded(const char *name);
void load_ours(const char *name);
void driver_claim(const struct driver *driver);
bool driver_load(const struct driver *driver, const char *parameters);
bool driver_unload(const struct driver *driver);

bool may_clean_up(void);
void unload_temporary(void);
void unload_at_exit(void);
void keep_loaded(void);

#endif /* SYSTEM_LOADER_H */
