/* SPDX-License-Identifier: GPL-2.0 */
/* A device in sysfs, and binding it to its driver. */
#ifndef SYSTEM_DEVICE_H
#define SYSTEM_DEVICE_H

#include <stdbool.h>

struct device {
	char *name, *path;
	char *driver;	/* the folder of the driver that it was found bound to */
	char *module;	/* that driver's module, or a word for it if it is built in */
};

struct device *device_find(const char *typed);
bool device_bind(const struct device *device);
bool device_unbind(const struct device *device);
bool driver_has_devices(const struct device *device, const char *module);
void rebind_at_exit(const struct device *device);
void rebind_now(void);

#endif /* SYSTEM_DEVICE_H */
