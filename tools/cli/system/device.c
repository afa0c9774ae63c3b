// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/messages.h"
#include "system/child.h"
#include "system/device.h"
#include "system/disks.h"
#include "system/insertion.h"

struct request {
	const char *file, *name;
};

static const struct device *borrowed;

/* Return where the link @name in @folder leads, or NULL. */
static char *follow(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return realpath(path, NULL);
}

static char *find_by_name(const char *name)
{
	g_autoptr(GDir) buses = g_dir_open("/sys/bus", 0, NULL);
	char *found = NULL;
	const char *bus;

	while (*name && buses && (bus = g_dir_read_name(buses))) {
		g_autofree char *folder = g_strdup_printf("/sys/bus/%s/devices", bus);
		char *path = follow(folder, name);

		if (path && found && strcmp(path, found))
			fail("two devices are called %s; give %s or %s", name, found, path);
		found = found ?: path;
	}
	return found;
}

/* A class device, such as /sys/class/net/eth0, stands for the device that has the driver. */
static char *find_folder(const char *typed)
{
	g_autofree char *lower = g_ascii_strdown(typed, -1);
	g_autofree char *in_domain = g_strconcat("0000:", lower, NULL);
	char *path = strchr(typed, '/') ? realpath(typed, NULL) :
		     find_by_name(typed) ?: find_by_name(lower) ?: find_by_name(in_domain);
	char *subsystem = path ? follow(path, "subsystem") : NULL;

	while (subsystem && g_str_has_prefix(subsystem, "/sys/class/")) {
		path = follow(path, "device");
		subsystem = path ? follow(path, "subsystem") : NULL;
	}
	if (!subsystem || !g_str_has_prefix(subsystem, "/sys/bus/"))
		fail("'%s' is no device on a bus; give a name or a path from /sys/bus/*/devices", typed);
	return path;
}

/* Refuse one that cannot be unbound, or must not be. */
struct device *device_find(const char *typed)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(typed));
	g_autofree char *module = NULL, *unbind = NULL, *use = NULL;
	struct device *device = g_new0(struct device, 1);

	device->path = find_folder(trimmed);
	device->name = g_path_get_basename(device->path);
	device->driver = follow(device->path, "driver");
	if (!device->driver)
		fail("%s has no driver; load its driver, or write its name to that driver's file 'bind'",
		     device->name);
	unbind = follow(device->driver, "unbind");
	if (!unbind)
		fail("%s does not let its devices be unbound", device->driver);
	use = disk_in_use(device->path);
	if (use)
		fail("%s must not be unbound, since %s", device->name, use);
	module = follow(device->driver, "module");
	device->module = g_path_get_basename(module ?: device->driver);
	if (!module)
		g_strcanon(device->module, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	return device;
}

static bool is_bound(const struct device *device)
{
	g_autofree char *driver = follow(device->path, "driver");

	return !g_strcmp0(driver, device->driver);
}

static int write_in_helper(const void *arg)
{
	const struct request *request = arg;
	int fd = open(request->file, O_WRONLY);

	return fd < 0 || write(fd, request->name, strlen(request->name)) < 0 ? MIN(errno, 255) : 0;
}

static bool ask_driver(const struct device *device, const char *verb, bool may_fail)
{
	g_autofree char *file = g_build_filename(device->driver, verb, NULL);
	int err = run_in_helper(write_in_helper, &(struct request){ file, device->name });

	if (err < 0 || (err && !may_fail))
		complain("cannot %s %s: %s", verb, device->name,
			 err == HELPER_STUCK ? "that is stuck in the kernel" :
			 err == HELPER_KILLED ? "the task was killed" : strerror(err));
	return !err;
}

bool device_bind(const struct device *device)
{
	return ask_driver(device, "bind", failures_are_expected());
}

/* It may be unbound already. The user's command may have mounted one of its disks meanwhile. */
bool device_unbind(const struct device *device)
{
	g_autofree char *use = disk_in_use(device->path);

	if (use)
		complain("%s must not be unbound, since %s", device->name, use);
	return !use && (!is_bound(device) || ask_driver(device, "unbind", false));
}

static bool any_match(const char *pattern)
{
	glob_t found = {};
	bool any = !glob(pattern, GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return any;
}

/* Whether any device is bound to the driver of @device, or to some driver of @module. */
bool driver_has_devices(const struct device *device, const char *module)
{
	g_autofree char *its = g_strconcat(device->driver, "/*/driver", NULL);
	g_autofree char *others = g_strdup_printf("/sys/module/%s/drivers/*/*/driver", module);

	return any_match(its) || any_match(others);
}

void rebind_now(void)
{
	const struct device *device = g_steal_pointer(&borrowed);

	expect_failures(0);
	if (device && !is_bound(device) && !(may_clean_up() && device_bind(device)))
		complain("%s is left unbound; to bind it, run 'echo %s >%s/bind'", device->name,
			 device->name, device->driver);
}

void rebind_at_exit(const struct device *device)
{
	borrowed = device;
	atexit(rebind_now);
}
