/* SPDX-License-Identifier: GPL-2.0 */
/* The watcher's list of modules. */
#ifndef SYSTEM_WATCHES_H
#define SYSTEM_WATCHES_H

#include <stdbool.h>
#include <sys/types.h>

bool is_watched(const char *module);
void watch_add(const char *module, pid_t command);
bool watch_remove(const char *module, bool clear);
void watch_scan(const char *module);
const char *why_no_scan(void);
void watch_until_exit(const char *module, pid_t command);
void watch_remove_temporary(void);

#endif /* SYSTEM_WATCHES_H */
