/* SPDX-License-Identifier: GPL-2.0 */
/* Finding modules' files, and reading what they declare. */
#ifndef SYSTEM_MODINFO_H
#define SYSTEM_MODINFO_H

#include <libkmod.h>
#include <stdbool.h>

/* The module that the user wants tested. */
struct driver {
	char *name;
	char *path;			/* these two are NULL if its file is not needed */
	struct kmod_module *module;
};

struct driver driver_find(const char *typed);
bool driver_declares_parameter(const struct driver *driver, const char *name);
struct kmod_module *module_find(const char *name);
struct kmod_module *dependency_find(struct kmod_module *user, const char *name);
bool is_path(const char *typed);
char *module_name_of(const char *typed);
bool module_exists(const char *name);
bool same_module(const char *a, const char *b);
char *installed_path(const char *name);
char *modinfo(struct kmod_module *module, const char *key);

#endif /* SYSTEM_MODINFO_H */
