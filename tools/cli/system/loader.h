/* SPDX-License-Identifier: GPL-2.0 */
/* The running system: its modules, and our files in debugfs and sysfs. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include "cli.h"

#define WATCH_PREFIX "watch."

/* modules.c */
struct driver {
	char *name;
	char *path;
	struct kmod_module *module;
};

char *installed_path(const char *name);
char *module_name_of(const char *typed);
struct driver driver_find(const char *typed);
bool driver_has_parameter(const struct driver *driver, const char *name);
bool is_loaded(const char *name);
void use_ko_option(void);
bool driver_load(const struct driver *driver, const char *parameters);
void driver_unload(const struct driver *driver);
void load_ours(const char *name);
void keep_loaded(void);
void unload_at_exit(void);

/* debugfs.c */
void need_debugfs(void);
char *depot_file(const char *depot, const char *file);
FILE *depot_open(const char *depot, const char *file);
GPtrArray *depots_with(const char *file);
char *depot_find(const char *typed, const char *file);
char *watch_named(const char *module);
int try_parameter(const char *module, const char *name, const char *value);
void set_parameter(const char *module, const char *name, const char *value);

/* watches.c */
void watch_add(const char *module);
bool watch_remove(const char *module, bool clear);
void watch_until_exit(const char *module);
bool is_watched(const char *module);

#endif /* SYSTEM_H */
