// SPDX-License-Identifier: GPL-2.0
/* The subcommands, their options and their help. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "commands/export.h"
#include "commands/leaks.h"
#include "commands/record.h"
#include "commands/report.h"
#include "commands/show.h"
#include "commands/stats.h"
#include "commands/top.h"
#include "commands/watch.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "common/status.h"
#include "formats/answer.h"
#include "system/debugfs.h"

#define OPTION(name, letter, type, field, help, value) \
	{ name, letter, 0, G_OPTION_ARG_##type, &options.field, help, value }

static const GOptionEntry all_options[] = {
	OPTION("output", 'o', FILENAME, output, "Write to FILE, in the format that its name implies", "FILE"),
	OPTION("format", 0, STRING, format, "Write pprof or folded, whatever the name", "FORMAT"),
	OPTION("json", 0, NONE, json, "Print JSON, whatever the outcome", NULL),
	OPTION("suppress", 0, FILENAME, suppress, "Overlook the leaks that FILE's leak:function lines match", "FILE"),
	OPTION("repeat", 0, INT, repeat, "Load, run and unload N times, and show the growth", "N"),
	OPTION("no-unload", 0, NONE, no_unload, "Judge a driver that stays loaded, or '*', by what is lost", NULL),
	OPTION("with", 0, FILENAME_ARRAY, with, "Count this module as a part of the driver; repeat it for more", "MODULE"),
	OPTION("device", 0, FILENAME, device, "Unbind and bind this device, and leave its driver loaded", "DEVICE"),
	OPTION("fail-each", 0, NONE, fail_each, "Fail each of the driver's calls in turn. This can crash the kernel: use a test machine", NULL),
	OPTION("fail", 0, STRING, fail, "Fail only this call, as --fail-each names it", "SITE"),
	OPTION("journal", 0, FILENAME, journal, "Note each round of --fail-each in FILE, and go on from there after a crash", "FILE"),
	OPTION("unreached", 0, NONE, unreached, "List the driver's allocating calls that did not run", NULL),
	OPTION("since-mark", 0, NONE, since_mark, "Only what was allocated since 'sdepot mark', by net growth", NULL),
	OPTION("ko", 0, FILENAME_ARRAY, ko, "Take lines from this module file or vmlinux; repeat it for more", "PATH.ko"),
	OPTION("keep", 0, NONE, keep, "Keep the results", NULL),
	OPTION("delay", 'd', DOUBLE, delay, "Seconds between updates (1)", "SECONDS"),
	OPTION("count", 'n', INT, count, "Stop after N updates", "N"),
	OPTION("module", 'm', FILENAME, module, "Record its allocations, and the tasks that make them", "MODULE"),
	OPTION("pid", 'p', STRING_ARRAY, pids, "Record this task; repeat it or use commas for more", "PID"),
	OPTION("features", 0, STRING, features, "For those tasks, some of sampling,markers,cpu,labels", "LIST"),
	OPTION("hz", 0, INT, hz, "Samples a second (250)", "N"),
	OPTION("buffer", 0, INT, buffer_kib, "The size of each CPU's buffer", "KIB"),
};

static const struct subcommand {
	const char *name;
	int (*run)(void);
	unsigned int min_args, max_args;
	const char *usage, *options, *summary, *example;
	bool changes_kernel;
} subcommands[] = {
	{ "leaks", cmd_leaks, 0, ~0U, "MODULE|PATH.ko [PARAM=VALUE...] [-- COMMAND...]",
	  "output format json suppress repeat no-unload with device fail-each fail journal unreached",
	  "Load a driver, run a command, unload it, and report its leaks",
	  "./mydriver.ko debug=1 -- ./my-tests", true },
	{ "watch", cmd_watch, 1, ~0U, "MODULE...", "",
	  "Start watching modules, loaded or not; '*' is the whole kernel", "e1000e", true },
	{ "unwatch", cmd_unwatch, 1, ~0U, "MODULE...", "keep",
	  "Stop watching, and drop the results", "e1000e", true },
	{ "mark", cmd_mark, 0, 1, "[NAME]", "", "Set the moment that --since-mark counts from",
	  "e1000e", true },
	{ "report", cmd_report, 0, 1, "[NAME]", "output format json suppress since-mark ko unreached",
	  "Show what a watched module or a ledger holds", "--since-mark e1000e" },
	{ "top", cmd_top, 0, 1, "[NAME]", "delay count ko",
	  "Show the sites that have grown and that hold the most, live", "e1000e" },
	{ "export", cmd_export, 0, 1, "[NAME]", "output format since-mark ko",
	  "Write a pprof heap profile, or folded stacks for a flame graph",
	  "-o heap.pb.gz e1000e" },
	{ "stats", cmd_stats, 0, 1, "[DEPOT]", "json", "Show every depot, or the counters of one",
	  "watch.e1000e" },
	{ "show", cmd_show, 2, ~0U, "DEPOT ID...", "json ko", "Look stacks up by id", "notes 1024 0x40b" },
	{ "record", cmd_record, 0, 0, "-o FILE.json[.gz]|FILE.nettrace [-- COMMAND...]",
	  "output module pid features hz buffer ko",
	  "Record a timeline, for the Firefox Profiler or PerfView",
	  "-m e1000e -o timeline.json.gz -- ping -c 5 10.0.0.1", true },
};

static const struct subcommand *const end = subcommands + G_N_ELEMENTS(subcommands);

static void print_help(FILE *to)
{
	fputs("Usage: sdepot COMMAND [OPTION...] [ARGUMENT...]\n\n"
	      "See which stacks hold kernel memory, and find a driver's leaks.\n\nCommands:\n", to);
	for (const struct subcommand *sub = subcommands; sub < end; sub++)
		fprintf(to, "  %-8s %s\n", sub->name, sub->summary);
	fputs("\nExamples:\n", to);
	for (const struct subcommand *sub = subcommands; sub < end; sub++)
		fprintf(to, "  sdepot %s %s\n", sub->name, sub->example);
	fputs("\nNAME is a watched module or a ledger. Leave it out if there is only one.\n"
	      "Exit status: 0 clean, 1 leaks, 2 usage or set-up error, 3 inconclusive,\n"
	      "4 the command after -- failed, 5 the kernel warned or oopsed.\n"
	      "For more, see 'sdepot COMMAND --help' and 'man sdepot'.\n", to);
}

static void parse_options(const struct subcommand *sub, char **argv)
{
	g_autofree char *heading = g_strdup_printf("sdepot %s", sub->name);
	g_autofree char *example =
		g_strdup_printf("Example:\n  %s %s\n", heading, sub->example);
	g_autoptr(GOptionContext) context = g_option_context_new(sub->usage);
	g_auto(GStrv) names = g_strsplit(sub->options, " ", 0);
	g_autoptr(GError) error = NULL;
	unsigned int nr;

	for (nr = 0; argv[nr] && !options.command; nr++) {
		if (!strcmp(argv[nr], "--")) {
			argv[nr] = NULL;
			options.command = argv + nr + 1;
		}
	}
	g_set_prgname(heading);
	g_option_context_set_summary(context, sub->summary);
	g_option_context_set_description(context, example);
	for (size_t i = 0; i < G_N_ELEMENTS(all_options); i++)
		if (g_strv_contains((const char **)names, all_options[i].long_name))
			g_option_context_add_main_entries(
				context, (GOptionEntry[]){ all_options[i], {} }, NULL);

	options.args = g_strdupv(argv);
	if (!g_option_context_parse_strv(context, &options.args, &error))
		fail("%s; see '%s --help'", error->message, heading);
	nr = g_strv_length(++options.args);
	if (nr < sub->min_args || nr > sub->max_args ||
	    (options.command && (!*options.command || !strstr(sub->usage, "COMMAND"))))
		fail("usage: %s [OPTION...] %s", heading, sub->usage);
}

/* Otherwise a file that we open would take the place of one that is closed. Each use still fails. */
static void reserve_standard_files(void)
{
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd ? O_RDONLY : O_WRONLY);
}

/* Before any parsing, since a mistake in the other arguments gets its JSON too. */
static bool asks_for_json(char **argv)
{
	for (; *argv && strcmp(*argv, "--"); argv++)
		if (!strcmp(*argv, "--json"))
			return true;
	return false;
}

int main(int argc, char **argv)
{
	const struct subcommand *sub = subcommands;
	int status;

	reserve_standard_files();
	setlocale(LC_CTYPE, "");
	if (asks_for_json(argv))
		promise_json_answer();
	if (argc < 2 ||
	    g_strv_contains((const char *[]){ "help", "--help", "-h", NULL }, argv[1])) {
		print_help(argc < 2 ? stderr : stdout);
		return argc < 2 ? EXIT_ERROR : 0;
	}
	if (!strcmp(argv[1], "--version"))
		return puts("sdepot " VERSION) < 0;
	while (sub < end && strcmp(sub->name, argv[1]))
		sub++;
	if (sub == end)
		fail("'%s' is not a command; see 'sdepot --help'", argv[1]);

	parse_options(sub, argv + 1);
	if (sub->changes_kernel && debugfs_is_copy())
		fail("'%s' works on the running kernel, and not on the copy that SDEPOT_DEBUGFS names; unset that",
		     sub->name);
	catch_signals();
	status = sub->run();
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		fail("cannot write to standard output: %s", strerror(errno));
	return status;
}
