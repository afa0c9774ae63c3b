/* SPDX-License-Identifier: GPL-2.0 */
/* Finding depots and their files in debugfs. */
#ifndef SYSTEM_DEBUGFS_H
#define SYSTEM_DEBUGFS_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#define WATCH_PREFIX "watch."

bool debugfs_is_copy(void);
void need_debugfs(void);
char *depot_file(const char *depot, const char *file);
FILE *depot_open(const char *depot, const char *file);
GPtrArray *depots_with(const char *file);
char *depot_find(const char *typed, const char *file);
char *watch_named(const char *module);

#endif /* SYSTEM_DEBUGFS_H */
