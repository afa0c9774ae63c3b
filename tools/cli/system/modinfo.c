// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/text.h"
#include "system/modinfo.h"

static GList *names_in_files;	/* of the modules that from_file() has read */

static struct kmod_ctx *kmod(void)
{
	static struct kmod_ctx *context;

	context = context ?: kmod_new(NULL, NULL);
	if (!context)
		fail("cannot read the configuration in /etc/modprobe.d");
	/* We explain failures ourselves. */
	kmod_set_log_priority(context, 0);
	return context;
}

static struct kmod_module *installed(const char *name)
{
	struct kmod_list *found = NULL;

	kmod_module_new_from_lookup(kmod(), name, &found);
	return found ? kmod_module_get_module(found) : NULL;
}

char *installed_path(const char *name)
{
	struct kmod_module *module = installed(name);

	return module ? g_strdup(kmod_module_get_path(module)) : NULL;
}

/* Return the value of a modinfo field, or "" if the module has none. */
char *modinfo(struct kmod_module *module, const char *key)
{
	struct kmod_list *all = NULL, *entry;
	char *value = NULL;

	kmod_module_get_info(module, &all);
	kmod_list_foreach(entry, all)
		if (!value && !strcmp(kmod_module_info_get_key(entry), key))
			value = g_strdup(kmod_module_info_get_value(entry));
	kmod_module_info_free_list(all);
	return value ?: g_strdup("");
}

/* Whether the user means a file, and not a name. */
bool is_path(const char *typed)
{
	return strchr(typed, '/') || g_regex_match_simple("\\.ko(\\.[a-z]+)?$", typed, 0, 0);
}

static struct driver from_file(const char *path)
{
	struct driver driver = { .path = g_strdup(path) };
	int err = access(path, R_OK) ? -errno :
				       kmod_module_new_from_path(kmod(), path, &driver.module);

	if (err)
		fail("cannot read %s: %s", path, strerror(-err));
	/* Ask the module for its name, since the file may have been renamed. */
	driver.name = modinfo(driver.module, "name");
	if (!*driver.name)
		fail("%s is not a kernel module", path);
	names_in_files = g_list_prepend(names_in_files, g_strdup(driver.name));
	return driver;
}

struct driver driver_find(const char *typed)
{
	g_autofree char *name = g_strstrip(g_strdup(typed));
	g_autofree char *lower = g_ascii_strdown(name, -1);
	struct kmod_module *module;
	struct utsname system;

	if (is_path(name))
		return from_file(name);
	module = installed(name) ?: installed(lower);
	uname(&system);
	if (!module)
		fail("there is no module %s for kernel %s; give the path of its .ko file, or install it and run depmod",
		     name, system.release);
	if (!kmod_module_get_path(module))
		fail("%s is built into this kernel, so it cannot be unloaded; 'sdepot leaks --no-unload \"*\"' judges it with the rest",
		     name);
	return (struct driver){ g_strdup(kmod_module_get_name(module)),
				g_strdup(kmod_module_get_path(module)), module };
}

/* Turn what the user typed into a module's name. The module need not exist yet. */
char *module_name_of(const char *typed)
{
	g_autofree char *name = g_strstrip(g_strdup(typed));

	if (is_path(name) && (strchr(name, '/') || !access(name, F_OK)))
		return from_file(name).name;
	if (g_str_has_suffix(name, ".ko"))
		name[strlen(name) - strlen(".ko")] = '\0';
	if (!g_regex_match_simple("^(\\*|[A-Za-z0-9_-]{1,55})$", name, 0, 0))
		fail("'%s' is not a module's name", name);
	return g_strdelimit(g_strdup(name), "-", '_');
}

/* Whether a module that is loaded, installed or given as a file has exactly this name. */
bool module_exists(const char *name)
{
	g_autofree char *loaded = g_strdup_printf("/sys/module/%s/initstate", name);
	struct kmod_module *module;

	if (g_list_find_custom(names_in_files, name, (GCompareFunc)strcmp) || !access(loaded, F_OK))
		return true;
	module = installed(name);
	return module && !strcmp(kmod_module_get_name(module), name);
}

/* Letter case matters only between two modules, such as xt_rateest and xt_RATEEST. */
bool same_module(const char *a, const char *b)
{
	return !strcmp(a, b) || (same_name(a, b) && !(module_exists(a) && module_exists(b)));
}

bool driver_declares_parameter(const struct driver *driver, const char *name)
{
	struct kmod_list *all = NULL, *entry;
	bool found = false;

	kmod_module_get_info(driver->module, &all);
	kmod_list_foreach(entry, all) {
		const char *value = kmod_module_info_get_value(entry);
		g_autofree char *declared = g_strndup(value, strcspn(value, ":"));

		found |= g_str_has_prefix(kmod_module_info_get_key(entry), "parm") &&
			 same_name(declared, name);
	}
	kmod_module_info_free_list(all);
	return found;
}

/* Look beside this program, in its checkout, and among installed modules. NULL if not found. */
struct kmod_module *module_find(const char *name)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self ?: "/");
	static const char * const places[] = { "", "/../stackdepot" };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path = g_strdup_printf("%s%s/%s.ko", folder, places[i], name);

		if (!access(path, F_OK))
			return from_file(path).module;
	}
	return installed(name);
}

/* A file beside @user's wins, since the two were probably built together. NULL if not found. */
struct kmod_module *dependency_find(struct kmod_module *user, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(kmod_module_get_path(user));
	g_autofree char *sibling = g_strdup_printf("%s/%s.ko", folder, name);

	return access(sibling, F_OK) ? module_find(name) : from_file(sibling).module;
}
