// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/syslog.h>

#include "common/messages.h"
#include "common/text.h"
#include "system/health.h"
#include "system/loader.h"
#include "system/notices.h"

#define PREFIX "sdepot_watch: "

static GList *unwatched;

/* Each notice begins with the name of a watched module, which may be another run's. */
static void take(const struct kmsg_line *line)
{
	g_auto(GStrv) words = NULL;

	if (!g_str_has_prefix(line->text, PREFIX))
		return;
	words = g_strsplit(line->text + strlen(PREFIX), " ", 0);
	if (!*words || !is_under_test(*words))
		return;
	if (line->level <= LOG_CRIT) {
		/* At once, since the machine may not outlive the unload. */
		g_autofree char *text = kmsg_without_addresses(line->text + strlen(PREFIX));

		complain("%s", text);
	} else if (strstr(line->text, " is used by the unwatched module ")) {
		char *name = (char *)interned(words[g_strv_length(words) - 1]);

		if (!g_list_find(unwatched, name))
			unwatched = g_list_append(unwatched, name);
	}
}

void notices_start(void)
{
	health_listen(take);
}

/* The names of the modules that were loaded on top of the driver. */
const GList *unwatched_modules(void)
{
	return unwatched;
}
