// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/watch.h"
#include "common/messages.h"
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
		g_autofree char *depot = NULL;

		if (is_built_in(module))
			fail("%s is built into this kernel, so it has no module to watch; use 'sdepot watch \"*\"', or 'sdepot leaks --device' with one of its devices",
			     module);
		watch_add(module);
		keep_loaded();
		depot = watch_named(module);
		if (!strcmp(module, "*"))
			puts("Watching the whole kernel from now on.");
		else if (is_loaded(depot ? depot + strlen(WATCH_PREFIX) : module))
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
