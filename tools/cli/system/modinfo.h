/* SPDX-License-Identifier: GPL-2.0 */
/* Finding modules' files, and reading what they declare. */
#ifndef SYSTEM_MODINFO_H
#define SYSTEM_MODINFO_H

#include <glib.h>
#include <libkmod.h>
#include <stdbool.h>

/* A module: one that the user wants tested, or one of its dependencies. */
struct driver {
	char *name;
	char *path;			/* these two are NULL if its file is not needed */
	struct kmod_module *module;
	bool is_file;			/* it was found by its path, and not by depmod's index */
};

struct driver driver_find(const char *typed);
bool driver_declares_parameter(const struct driver *driver, const char *name);
struct driver module_find(const char *name);
struct driver dependency_find(const struct driver *user, const char *name);
GStrv soft_dependencies(const struct driver *driver, bool after);
struct kmod_module *module_configured(const char *name);
struct kmod_ctx *bare_context(void);
bool is_built_in(const char *name);
bool is_path(const char *typed);
char *module_name_of(const char *typed);
bool module_exists(const char *name);
bool same_module(const char *a, const char *b);
char *installed_path(const char *name);
char *modinfo(struct kmod_module *module, const char *key);

#endif /* SYSTEM_MODINFO_H */
