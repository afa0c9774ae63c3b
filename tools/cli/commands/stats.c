// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "commands/stats.h"
#include "common/messages.h"
#include "common/options.h"
#include "system/debugfs.h"

int cmd_stats(void)
{
	g_autofree char *depot = options.args[0] ? depot_find(options.args[0], "stats") : NULL;
	g_autofree char *path = depot_file(depot ?: "", "stats");
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;

	if (!depot && access(path, F_OK))
		fail("there is no depot, since sdepot.ko is not loaded; start with 'sdepot watch MODULE'");
	if (!g_file_get_contents(path, &text, NULL, &error))
		fail("%s", error->message);
	fputs(text, stdout);
	return 0;
}
