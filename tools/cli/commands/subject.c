// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/subject.h"
#include "common/messages.h"
#include "common/options.h"
#include "system/loader.h"
#include "system/symbols.h"

#define MAX_PARTS 16	/* the watcher's limit */

/* modinfo does not list a parameter that has its own handler, but its symbol gives it away. */
static bool has_parameter(const struct driver *driver, const char *name)
{
	g_autofree char *symbol = g_strdelimit(g_strconcat("__param_", name, NULL), "-", '_');

	return !strcmp(name, "dyndbg") || !strcmp(name, "async_probe") ||
	       driver_declares_parameter(driver, name) || has_symbol(driver->name, symbol);
}

/* Quote any value that has a space, since the kernel splits parameters at spaces. */
static char *join_parameters(const struct driver *driver, char **args)
{
	GString *all = g_string_new(NULL);

	for (; *args; args++) {
		const char *value = strchr(*args, '=');
		g_autofree char *name = g_strndup(*args, strcspn(*args, "="));

		/* The kernel ignores unknown ones, so a forgotten -- would look like a clean run. */
		if (!has_parameter(driver, name))
			fail("%s has no parameter '%s'; %s", driver->name, name,
			     value ? "modinfo lists them" : "put -- before a command");
		if (value && strchr(value, ' ') && !strchr(value, '"'))
			g_string_append_printf(all, " %.*s=\"%s\"", (int)(value - *args), *args,
					       value + 1);
		else
			g_string_append_printf(all, " %s", *args);
	}
	return g_string_free(all, false);
}

static bool is_whole_kernel(const struct driver *driver)
{
	return !strcmp(driver->name, "*");
}

/* A driver that stays loaded needs no file, and may have none that is installed. */
static struct driver find_driver(const char *typed)
{
	char *name = is_path(typed) || !(options.no_unload || options.device || strchr(typed, '*')) ?
			     NULL : module_name_of(typed);

	if (name && (!strcmp(name, "*") || is_loaded(name)))
		return (struct driver){ name };
	return driver_find(typed);
}

static bool is_in_kernel(const struct driver *driver)
{
	return is_whole_kernel(driver) || is_loaded(driver->name);
}

static void check_running_driver(const struct driver *driver, bool is_first)
{
	const char *name = is_whole_kernel(driver) ? "the kernel" : driver->name;

	if (!options.no_unload && is_whole_kernel(driver))
		fail("the whole kernel cannot be unloaded; add --no-unload");
	if (!options.no_unload)
		fail("%s is loaded, and may be in use; unload it with 'rmmod %s', or leave it and add --no-unload",
		     name, name);
	if (is_whole_kernel(driver) && (options.with || options.fail_each || options.fail))
		fail("--with, --fail-each and --fail need a driver, and not the whole kernel");
	if (is_first && options.args[1])
		fail("%s is running already, so it takes no '%s'; put -- before a command", name,
		     options.args[1]);
	if (!options.command)
		fail("only what is lost while a command runs is judged; add one, such as '-- sleep 60'");
}

static void add_part(GPtrArray *names, const struct driver *driver)
{
	if (!strcmp(driver->name, "sdepot") || !strcmp(driver->name, "sdepot_watch"))
		fail("%s does the watching, so it cannot be tested meanwhile", driver->name);
	if (names->len == MAX_PARTS)
		fail("a driver can have at most %d modules", MAX_PARTS);
	driver_add_part(driver);
	if (driver->path)
		symbols_use_file(driver->name, driver->path);
	module_named(driver->name)->in_driver = true;
	g_ptr_array_add(names, driver->name);
}

static void add_module(GPtrArray *names, const struct driver *driver)
{
	add_part(names, driver);
	if (options.device && !is_loaded(driver->name))
		fail("%s is not loaded, and --device loads no module; load it first", driver->name);
	if (options.device)
		return;
	if (is_in_kernel(driver))
		check_running_driver(driver, names->len == 1);
	else if (!driver->path)
		fail("%s has just been unloaded; try again", driver->name);
	else if (has_symbol(driver->name, "init_module") && !has_symbol(driver->name, "cleanup_module"))
		fail("%s has no module_exit(), so it could never be unloaded; load it yourself, and use --no-unload",
		     driver->name);
}

/* The user may name the driver's file, for its source lines. */
static struct driver driver_of(const struct device *device)
{
	struct driver driver = { device->module };

	if (options.no_unload)
		fail("--device leaves the driver loaded anyway, so it takes no --no-unload");
	if (options.args[0] && (options.args[1] || !is_path(options.args[0])) &&
	    (options.args[1] || !same_module(options.args[0], device->module)))
		fail("--device takes only the module of %s, which is %s; put -- before a command",
		     device->name, device->module);
	if (options.args[0] && is_path(options.args[0]))
		driver = driver_find(options.args[0]);
	if (strcmp(driver.name, device->module))
		fail("%s is driven by %s, and not by %s", device->name, device->module, driver.name);
	return driver;
}

/* Find and claim what the options name, or exit. */
struct subject subject_choose(void)
{
	struct subject subject = { .suppressions = suppressions_read(options.suppress) };
	GPtrArray *names = g_ptr_array_new();
	struct driver driver;

	if (options.device) {
		subject.device = device_find(options.device);
		driver = driver_of(subject.device);
		add_part(names, &driver);
	} else {
		driver = find_driver(options.args[0]);
		add_module(names, &driver);
		driver_set_parameters(join_parameters(&driver, options.args + 1));
	}
	for (char **typed = options.with; typed && *typed; typed++) {
		driver = find_driver(*typed);
		if (!is_under_test(driver.name))
			add_module(names, &driver);
	}
	g_ptr_array_add(names, NULL);
	subject.modules = (GStrv)g_ptr_array_free(names, false);
	subject.name = subject.modules[0];
	return subject;
}

bool subject_stays_loaded(const struct subject *subject)
{
	for (char **name = subject->modules; *name; name++)
		if (is_in_kernel(&(struct driver){ *name }))
			return true;
	return subject->device;
}
