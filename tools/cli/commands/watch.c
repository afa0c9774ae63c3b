// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/watch.h"
#include "common/options.h"
#include "common/status.h"
#include "system/debugfs.h"
#include "system/loader.h"
#include "system/modinfo.h"
#include "system/parameters.h"
#include "system/watches.h"

int cmd_watch(void)
{
	need_debugfs();
	unload_at_exit();
	for (char **arg = options.args; *arg; arg++) {
		g_autofree char *module = module_name_of(*arg);

		watch_add(module, 0);
		keep_loaded();
		if (!strcmp(module, "*"))
			puts("Watching the whole kernel from now on.");
		else if (is_loaded(watch_named(module) + strlen(WATCH_PREFIX)))
			printf("Watching %s from now on.\n", module);
		else
			printf("Watching %s, which is not loaded yet.\n", module);
	}
	return 0;
}

int cmd_unwatch(void)
{
	for (char **arg = options.args; *arg; arg++) {
		g_autofree char *depot = depot_find(*arg, "verdict");

		if (!watch_remove(depot + strlen(WATCH_PREFIX), !options.keep))
			return EXIT_ERROR;
	}
	return 0;
}

int cmd_mark(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");

	set_parameter("sdepot", "mark", depot);
	return 0;
}
