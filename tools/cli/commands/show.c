// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that pass a depot's files on as they are. They write nothing, so lockdown
 * allows them.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "system.h"

#define BY_ID_SHIFT 20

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
