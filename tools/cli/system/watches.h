/* SPDX-License-Identifier: GPL-2.0 */
/* The watcher's list of modules. */
#ifndef SYSTEM_WATCHES_H
#define SYSTEM_WATCHES_H

#include <glib.h>
#include <stdbool.h>

bool is_watched(const char *module);
void watch_add(const char *module);
bool watch_remove(const char *module, bool clear);
void watch_scan(const char *module, bool pins);
void watch_restart(const char *module);
void watch_fail(const char *module, const char *what);
const char *why_no_scan(void);

void watch_prepare(const char *module);
void watch_until_exit(const char *module);
void watch_driver_until_exit(GStrv modules, const char *scope);
void watch_remove_temporary(void);

#endif /* SYSTEM_WATCHES_H */
