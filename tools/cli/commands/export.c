// SPDX-License-Identifier: GPL-2.0
#include "commands/export.h"
#include "common/messages.h"
#include "common/options.h"
#include "formats/profile.h"
#include "report/dump.h"
#include "system/debugfs.h"
#include "system/symbols.h"

int cmd_export(void)
{
	g_autofree char *depot = depot_find(options.args[0], "dump");
	struct output *out;
	struct dump dump;

	options.output = options.output ?: "-";
	out = profile_open();
	dump = dump_read(depot, options.since_mark);
	use_ko_option();
	profile_write(out, dump.sites, options.since_mark);
	if (dump_stat(&dump, "lost") || dump_stat(&dump, "missed") || dump_stat(&dump, "replaced"))
		complain("%s has missed events, so the profile is not exact; see 'sdepot stats %s'", depot, depot);
	return 0;
}
