// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "common/messages.h"
#include "common/text.h"
#include "system/modinfo.h"

#define ENDING	"\\.ko(\\.[a-z]+)?$"

static GList *files;	/* a struct driver for each that from_file() has read */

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

/* A context that has read no configuration, and knows no module yet. */
struct kmod_ctx *bare_context(void)
{
	struct kmod_ctx *context = kmod_new(NULL, (const char *[]){ NULL });

	if (context)
		kmod_set_log_priority(context, 0);
	return context;
}

static struct kmod_module *installed(const char *name)
{
	struct kmod_list *found = NULL;

	kmod_module_new_from_lookup(kmod(), name, &found);
	return found ? kmod_module_get_module(found) : NULL;
}

/* What modprobe's configuration says of this name, whichever file is loaded for it. */
struct kmod_module *module_configured(const char *name)
{
	struct kmod_module *module;

	if (kmod_module_new_from_name(kmod(), name, &module))
		fail("'%s' is not a module's name", name);
	return module;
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
	return strchr(typed, '/') || g_regex_match_simple(ENDING, typed, 0, 0);
}

/* Debian's libkmod reads xz and zstd, but not gzip. Return a path that our helpers can open too. */
static char *gunzipped(const char *path)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);
	int copy = memfd_create("module", MFD_CLOEXEC), len;
	gzFile packed = gzopen(path, "rbe");
	char block[1 << 16];

	if (copy < 0 || !packed)
		fail("cannot unpack %s: %m", path);
	while ((len = gzread(packed, block, sizeof(block))) > 0)
		if (write(copy, block, len) != len)
			fail("cannot unpack %s: %m", path);
	if (gzclose(packed) || len)
		fail("cannot unpack %s: it is damaged", path);
	return g_strdup_printf("/proc/%s/fd/%d", self, copy);
}

static struct driver from_file(const char *path)
{
	struct driver driver = { .path = g_strdup(path), .is_file = true };
	g_autofree char *plain = NULL;
	int err;

	for (GList *at = files; at; at = at->next)
		if (!strcmp(((struct driver *)at->data)->path, path))
			return *(struct driver *)at->data;
	if (access(path, R_OK))
		fail("cannot read %s: %m", path);
	plain = has_ending(path, ".gz") ? gunzipped(path) : g_strdup(path);
	/* A context takes two files whose names agree up to the first dot for one module. */
	err = kmod_module_new_from_path(bare_context(), plain, &driver.module);
	if (err)
		fail("cannot read %s: %s", path, strerror(-err));
	/* Ask the module for its name, since the file may have been renamed. */
	driver.name = modinfo(driver.module, "name");
	if (!*driver.name)
		fail("%s is not a kernel module", path);
	files = g_list_prepend(files, g_memdup2(&driver, sizeof(driver)));
	return driver;
}

/* It has no path if it is built in, or is only an "install" line. */
static struct driver from_index(struct kmod_module *module)
{
	const char *path = kmod_module_get_path(module);
	struct driver driver = { g_strdup(kmod_module_get_name(module)), g_strdup(path), module };

	if (path && has_ending(path, ".gz"))
		driver.module = from_file(path).module;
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
	if (!module && !is_built_in(name))
		fail("there is no module %s for kernel %s; give the path of its .ko file, or install it and run depmod",
		     name, system.release);
	if (!module || !kmod_module_get_path(module))
		fail("%s is built into this kernel, so it cannot be unloaded; use --device with one of its devices, or 'sdepot leaks --no-unload \"*\"'",
		     name);
	return from_index(module);
}

/* Built-in code has a folder in sysfs only if it has parameters, a version or a driver. */
bool is_built_in(const char *name)
{
	g_autofree char *folder = g_strconcat("/sys/module/", name, NULL);
	g_autofree char *state = g_strconcat(folder, "/coresize", NULL);
	struct kmod_module *module = installed(name);

	if (*name && !access(folder, F_OK))
		return access(state, F_OK);
	return module && kmod_module_get_initstate(module) == KMOD_MODULE_BUILTIN;
}

/* Turn what the user typed into a module's name. The module need not exist yet. */
char *module_name_of(const char *typed)
{
	g_autofree char *name = g_strstrip(g_strdup(typed));

	if (is_path(name) && (strchr(name, '/') || !access(name, F_OK)))
		return g_strdup(from_file(name).name);
	if (is_path(name))
		*g_strrstr(name, ".ko") = '\0';
	if (!g_regex_match_simple("^(\\*|[A-Za-z0-9_-][A-Za-z0-9_.-]{0,54})$", name, 0, 0))
		fail("'%s' is not a module's name", name);
	return g_strdelimit(g_strdup(name), "-", '_');
}

/* Whether a module that is loaded, installed or given as a file has exactly this name. */
bool module_exists(const char *name)
{
	g_autofree char *loaded = g_strdup_printf("/sys/module/%s/initstate", name);
	struct kmod_module *module;

	for (GList *at = files; at; at = at->next)
		if (!strcmp(((struct driver *)at->data)->name, name))
			return true;
	if (!access(loaded, F_OK))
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

/* A file's name may have - for _, and any compression. The plain file wins. */
static struct driver find_in(const char *folder, const char *name)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	g_autofree char *found = NULL;
	const char *file;

	while (dir && (file = g_dir_read_name(dir))) {
		g_autofree char *folded = g_strdelimit(g_strdup(file), "-", '_');

		if (g_str_has_prefix(folded, name) &&
		    g_regex_match_simple("^\\.ko(\\.(gz|xz|zst))?$", folded + strlen(name), 0, 0) &&
		    (!found || g_str_has_suffix(file, ".ko"))) {
			g_free(found);
			found = g_build_filename(folder, file, NULL);
		}
	}
	return found ? from_file(found) : (struct driver){};
}

/* Look beside this program, in its checkout, and among installed modules. No name if not found. */
struct driver module_find(const char *name)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self ?: "/");
	g_autofree char *checkout = g_strconcat(folder, "/../stackdepot", NULL);
	struct driver found = find_in(folder, name);
	struct kmod_module *module;

	if (!found.name)
		found = find_in(checkout, name);
	module = found.name ? NULL : installed(name);
	return module ? from_index(module) : found;
}

/* A file beside one that the user gave wins, since the two were probably built together. */
struct driver dependency_find(const struct driver *user, const char *name)
{
	g_autofree char *folder = user->is_file ? g_path_get_dirname(user->path) : NULL;
	struct driver found = folder ? find_in(folder, name) : (struct driver){};

	return found.name ? found : module_find(name);
}

static void add_names(GStrvBuilder *names, struct kmod_list *modules)
{
	struct kmod_list *entry;

	kmod_list_foreach(entry, modules)
		g_strv_builder_add(names, kmod_module_get_name(kmod_module_get_module(entry)));
}

/* @line is as "pre: A B post: C". A name that is not installed may still be a file beside ours. */
static void add_declared(GStrvBuilder *names, const char *line, bool after)
{
	g_autoptr(GString) spaced = g_string_new(line);
	g_auto(GStrv) words = NULL;
	bool wanted = false;

	/* libkmod leaves this space out. */
	g_string_replace(spaced, "post:", " post:", 0);
	words = g_strsplit_set(spaced->str, " \t", 0);
	for (char **word = words; *word; word++) {
		struct kmod_list *found = NULL;

		if (g_str_has_suffix(*word, ":")) {
			wanted = !strcmp(*word, after ? "post:" : "pre:");
		} else if (wanted && **word) {
			kmod_module_new_from_lookup(kmod(), *word, &found);
			add_names(names, found);
			if (!found)
				g_strv_builder_add(names, g_strdelimit(*word, "-", '_'));
		}
	}
}

/* The names of the modules that modprobe would load before @driver, or @after it, if it can. */
GStrv soft_dependencies(const struct driver *driver, bool after)
{
	struct kmod_config_iter *lines = kmod_config_get_softdeps(kmod());
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	struct kmod_list *all = NULL, *entry;

	while (kmod_config_iter_next(lines))
		if (!fnmatch(kmod_config_iter_get_key(lines), driver->name, 0))
			add_declared(names, kmod_config_iter_get_value(lines), after);
	kmod_config_iter_free_iter(lines);
	/* depmod has not seen a file that is not installed. */
	if (driver->is_file)
		kmod_module_get_info(driver->module, &all);
	kmod_list_foreach(entry, all)
		if (!strcmp(kmod_module_info_get_key(entry), "softdep"))
			add_declared(names, kmod_module_info_get_value(entry), after);
	kmod_module_info_free_list(all);
	return g_strv_builder_end(names);
}
