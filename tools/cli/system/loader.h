/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loading and unloading modules with all that they need, and putting things back as they were.
 * The driver under test is one or more modules, its parts.
 */
#ifndef SYSTEM_LOADER_H
#define SYSTEM_LOADER_H

#include "system/insertion.h"

void load_ours(const char *name);

void driver_add_part(const struct driver *module);
void driver_set_parameters(const char *parameters);
bool is_under_test(const char *module);
bool driver_load(void);
int driver_unload(const char **stuck);
bool unload_dependencies(void);

void unload_temporary(void);
void unload_at_exit(void);
void keep_loaded(void);

#endif /* SYSTEM_LOADER_H */
