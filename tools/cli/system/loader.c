// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading, ours and the user's, and putting things back as they were. */
#include <errno.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "frames.h"
#include "system.h"

#define UNLOAD_TRIES	50	/* a close or an unmount can let go of a module a little later */

static GPtrArray *we_loaded;	/* names, in order */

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

/* "" if it has none. */
static char *info(struct kmod_module *module, const char *key)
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

static bool is_path(const char *typed)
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
	/* The file may have been renamed. */
	driver.name = info(driver.module, "name");
	if (!*driver.name)
		fail("%s is not a kernel module", path);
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
		fail("%s is built into this kernel, so it cannot be unloaded; 'sdepot watch \"*\"' sees its memory",
		     name);
	return (struct driver){ g_strdup(kmod_module_get_name(module)),
				g_strdup(kmod_module_get_path(module)), module };
}

/* The file of --ko must be that of a module in the report, which has been read by now. */
void use_ko_option(void)
{
	unsigned int known = all_modules->len;
	struct driver driver;

	if (!options.ko)
		return;
	driver = driver_find(options.ko);
	symbols_use_file(driver.name, driver.path);
	if (all_modules->len > known)
		complain("no stack has a frame in %s, the module of %s", driver.name, options.ko);
}

/* For a module that need not exist yet. */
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

/* One with a handler of its own leaves no word in modinfo, but its symbol is there. */
bool driver_has_parameter(const struct driver *driver, const char *name)
{
	g_autofree char *symbol = g_strdelimit(g_strconcat("__param_", name, NULL), "-", '_');
	struct kmod_list *all = NULL, *entry;
	bool found = !strcmp(name, "dyndbg") || !strcmp(name, "async_probe") ||
		     has_symbol(driver->name, symbol);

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

bool is_loaded(const char *name)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/initstate", name);

	return !access(path, F_OK);
}

static bool locked_down(void)
{
	g_autofree char *mode = NULL;

	return g_file_get_contents("/sys/kernel/security/lockdown", &mode, NULL, NULL) &&
	       !strstr(mode, "[none]");
}

/* It returns only if the module's own code may have run. */
static void explain_refusal(struct kmod_module *module, int err)
{
	const char *path = kmod_module_get_path(module);
	char *built_for = info(module, "vermagic");
	struct utsname system;

	uname(&system);
	built_for[strcspn(built_for, " ")] = '\0';
	if (err == EKEYREJECTED || err == ENOKEY || (err == EPERM && locked_down()))
		fail("%s is not signed with a key that this kernel trusts, as Secure Boot requires; sign it, as 'man sdepot' describes",
		     path);
	if (strcmp(built_for, system.release))
		fail("%s was built for kernel %s, but this is %s; build it again", path, built_for,
		     system.release);
	complain("the kernel refused %s: %s; dmesg may say why", path, strerror(err));
}

static bool insert(struct kmod_module *module, const char *name, const char *parameters)
{
	g_autofree char *all =
		g_strjoin(" ", kmod_module_get_options(module) ?: "", parameters, NULL);
	int err = kmod_module_insert_module(module, 0, all);

	/* An init function can return -EEXIST too. */
	if (err && !is_loaded(name))
		explain_refusal(module, -err);
	we_loaded = we_loaded ?: g_ptr_array_new();
	if (!err)
		g_ptr_array_add(we_loaded, g_strdup(name));
	return !err || is_loaded(name);
}

/* Beside the command or in its checkout, and else installed. NULL if nowhere. */
static struct kmod_module *ours(const char *name)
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

/* One by one, and not as modprobe would, so that we know which to unload. */
static void load_dependencies(struct kmod_module *module)
{
	g_autofree char *list = info(module, "depends");
	g_auto(GStrv) names = g_strsplit(g_strdelimit(list, "-", '_'), ",", 0);
	g_autofree char *folder = g_path_get_dirname(kmod_module_get_path(module));

	for (char **name = names; *name; name++) {
		g_autofree char *sibling = g_strdup_printf("%s/%s.ko", folder, *name);
		struct kmod_module *needed;

		if (is_loaded(*name))
			continue;
		needed = access(sibling, F_OK) ? ours(*name) : from_file(sibling).module;
		if (!needed || !kmod_module_get_path(needed))
			fail("%s needs the module %s; load that first",
			     kmod_module_get_path(module), *name);
		load_dependencies(needed);
		if (!insert(needed, *name, ""))
			exit(EXIT_ERROR);
	}
}

/* False after a complaint. */
bool driver_load(const struct driver *driver, const char *parameters)
{
	load_dependencies(driver->module);
	return insert(driver->module, driver->name, parameters);
}

void load_ours(const char *name)
{
	struct kmod_module *module;
	struct utsname system;

	if (is_loaded(name))
		return;
	module = ours(name);
	uname(&system);
	if (!module)
		fail("%s.ko is missing for kernel %s; install sdepot-dkms and linux-headers-%s, or run 'make' in the checkout",
		     name, system.release, system.release);
	load_dependencies(module);
	if (!insert(module, name, ""))
		exit(EXIT_ERROR);
}

static int unload(const char *name, int tries)
{
	struct kmod_module *module;
	int err = kmod_module_new_from_name(kmod(), name, &module);

	while (!err && (err = kmod_module_remove_module(module, 0)) == -EAGAIN && --tries) {
		g_usleep(G_USEC_PER_SEC / 10);
		err = 0;
	}
	return err == -ENOENT ? 0 : -err;
}

void driver_unload(const struct driver *driver)
{
	int err = unload(driver->name, UNLOAD_TRIES);
	unsigned int i;

	if (g_ptr_array_find_with_equal_func(we_loaded, driver->name, g_str_equal, &i))
		g_ptr_array_remove_index(we_loaded, i);
	if (err == EAGAIN)
		fail("%s is in use, and stays loaded; have the command close or unmount all that uses it, and run 'rmmod %s'",
		     driver->name, driver->name);
	if (err)
		fail("%s cannot be unloaded: %s", driver->name,
		     strerror(err));
}

void keep_loaded(void)
{
	we_loaded = NULL;
}

/* Ours stay if someone else has come to use them. */
static bool is_wanted(const char *name)
{
	g_autoptr(GPtrArray) depots = depots_with(strcmp(name, "sdepot") ? "verdict" : "stats");

	return (!strcmp(name, "sdepot") || !strcmp(name, "sdepot_watch")) && depots->len;
}

static void unload_all(void)
{
	while (we_loaded && we_loaded->len) {
		const char *name = g_ptr_array_steal_index(we_loaded, we_loaded->len - 1);
		bool is_ours = g_str_has_prefix(name, "sdepot");
		int err = is_wanted(name) ? 0 : unload(name, is_ours ? 3 : UNLOAD_TRIES);

		if (err && !is_ours)
			complain("%s stays loaded: %s", name,
				 err == EAGAIN ? "it is in use" : strerror(err));
	}
}

/* All that we load from now on. */
void unload_at_exit(void)
{
	atexit(unload_all);
}
