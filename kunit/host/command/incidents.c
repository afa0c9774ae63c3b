// SPDX-License-Identifier: GPL-2.0
/* Logs in the forms of several kernels and checkers, and the incidents to be found in each. */
#include <stdio.h>
#include <string.h>
#include <sys/syslog.h>

#include "system/incidents.h"

#define TRACE	"Call Trace:\n <TASK>\n ? stale+0x1/0x2\n f+0x1/0x2 [m]\n </TASK>\n"
#define RULER	"==============================\n"
#define INFO	"<6>"	/* the line has the level LOG_INFO */
#define HOOKED	"sdepot_watch: in the backtrace above, hook+0x2/0x2 stands for "

static const struct {
	const char *name, *log, *found;
} cases[] = {
	{ "a warning of 6.1 and 6.12",
	  "------------[ cut here ]------------\nwhy\nWARNING: CPU: 0 PID: 1 at m.c:1 g+0x1/0x2\n"
	  "RIP: 0010:g+0x1/0x2\nRAX: ffff888000000000\n" TRACE " later+0x1/0x2\n",
	  "warning|WARNING: CPU: 0 PID: 1 at m.c:1 g+0x1/0x2|why|g+0x1/0x2|f+0x1/0x2 [m]" },
	{ "a warning of 7.3", INFO "------------[ cut here ]------------\nwhy\n"
	  "WARNING: m.c:1 at g+0x1/0x2 [m], CPU#0: sh/1\n" TRACE,
	  "warning|WARNING: m.c:1 at g+0x1/0x2 [m], CPU#0: sh/1|why|f+0x1/0x2 [m]" },
	{ "a failed assertion of 6.1", "kernel BUG at m.c:1!\ninvalid opcode: 0000 [#1] SMP\n" TRACE,
	  "oops|kernel BUG at m.c:1!|f+0x1/0x2 [m]" },
	{ "an oops of arm64",
	  "Unable to handle kernel paging request at virtual address ffff800012345678\n"
	  "Internal error: Oops: 0000000096000004 [#1] SMP\nCall trace:\n f+0x1/0x2 [m 12ab] (P)\n",
	  "oops|Unable to handle kernel paging request at virtual address (address)|f+0x1/0x2 [m]" },
	{ "lockdep", RULER "WARNING: possible recursive locking detected\n  a+0x1/0x2\n\n" TRACE,
	  "warning|WARNING: possible recursive locking detected|f+0x1/0x2 [m]" },
	{ "KASAN", RULER "BUG: KASAN: double-free in f\n" TRACE "Freed by task 1:\n g+0x1/0x2\n",
	  "warning|BUG: KASAN: double-free in f|f+0x1/0x2 [m]" },
	{ "a driver's own words", "BUG: mine\nWARNING: CPU: 0 PID: 1 at nothing\n", "" },
	{ "a driver's words and its dump_stack()", "WARNING: the clock is slow\n" TRACE, "" },
	{ "stand-ins are replaced in order",
	  "BUG: x\nCall Trace:\n ? hook+0x2/0x2\n hook+0x2/0x2\n f+0x1/0x2\n hook+0x2/0x2\n"
	  HOOKED "a+0x1/0x2 [m]\n---[ end trace 0 ]---\n" HOOKED "b+0x1/0x2\n",
	  "warning|BUG: x|a+0x1/0x2 [m]|f+0x1/0x2|b+0x1/0x2" },
};

static char *find(const char *log)
{
	g_auto(GStrv) lines = g_strsplit(log, "\n", 0);
	GString *found = g_string_new(NULL);
	struct incidents incidents = {};

	for (char **line = lines; *line; line++) {
		struct kmsg_line parsed = { .text = *line };

		if (g_str_has_prefix(*line, INFO))
			parsed = (struct kmsg_line){ .level = LOG_INFO, .text = *line + strlen(INFO) };
		incidents_feed(&incidents, &parsed);
	}
	for (unsigned int i = 0; incidents.first && i < incidents.first->len; i++) {
		const struct incident *incident = incidents.first->pdata[i];

		g_string_append_printf(found, "%s|%s", incident->is_oops ? "oops" : "warning",
				       incident->headline);
		if (incident->message)
			g_string_append_printf(found, "|%s", incident->message);
		for (unsigned int n = 0; n < incident->frames->len; n++)
			g_string_append_printf(found, "|%s", (char *)incident->frames->pdata[n]);
	}
	return g_string_free(found, false);
}

int main(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *found = find(cases[i].log);

		if (strcmp(found, cases[i].found))
			printf("# found %s\nnot ", found);
		printf("ok - %s\n", cases[i].name);
	}
	return 0;
}
