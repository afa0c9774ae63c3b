// SPDX-License-Identifier: GPL-2.0
/* This reads "by_id", since lockdown forbids the write that "lookup" needs. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "commands/show.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/status.h"
#include "common/text.h"
#include "system/debugfs.h"

#define BY_ID_SHIFT 20

static bool show(const char *depot, int by_id, const char *typed)
{
	static char text[1 << BY_ID_SHIFT];
	uint64_t id;
	ssize_t len;

	if (!parse_number(typed, UINT32_MAX, &id)) {
		complain("'%s' is not an id, which is a 32-bit number in decimal or 0x hex", typed);
		return false;
	}
	len = pread(by_id, text, sizeof(text), id << BY_ID_SHIFT);
	if (len >= 0)
		printf("%.*s\n", (int)len, text);
	else if (errno == ENOENT)
		complain("%s has no stack %s; 'sdepot stats' lists the other depots", depot, typed);
	else if (errno == ESTALE)
		complain("%s has reclaimed stack %s, since nothing was using it", depot, typed);
	else
		complain("cannot read stack %s of %s: %s", typed, depot, strerror(errno));
	return len >= 0;
}

int cmd_show(void)
{
	g_autofree char *depot = depot_find(options.args[0], "by_id");
	FILE *by_id = depot_open(depot, "by_id");
	bool all = true;

	for (char **arg = options.args + 1; *arg; arg++)
		all &= show(depot, fileno(by_id), *arg);
	fclose(by_id);
	return all ? 0 : EXIT_ERROR;
}
