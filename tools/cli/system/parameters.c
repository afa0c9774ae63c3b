// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "common/messages.h"
#include "system/kmsg.h"
#include "system/parameters.h"

/* Return 0 or an errno. */
int try_parameter(const char *module, const char *name, const char *value)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/parameters/%s", module, name);
	/* sysfs ignores an empty write. */
	const char *text = *value ? value : "\n";
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err = fd < 0 || write(fd, text, strlen(text)) < 0 ? errno : 0;

	close(fd);
	return err;
}

void set_parameter(const char *module, const char *name, const char *value)
{
	int log = kmsg_open();
	int err = try_parameter(module, name, value);

	if (err)
		fail("%s refused %s=%s: %s", module, name, value, kmsg_explain(log, module, err));
	close(log);
}
