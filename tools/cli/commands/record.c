// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/record.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/signals.h"
#include "common/status.h"
#include "common/text.h"
#include "formats/gecko.h"
#include "formats/nettrace.h"
#include "system/child.h"
#include "system/debugfs.h"
#include "system/loader.h"
#include "system/modinfo.h"
#include "system/parameters.h"
#include "system/symbols.h"
#include "system/watches.h"

#define TRACER	"sdepot_trace"
#define STOP	"/sys/module/" TRACER "/parameters/stop"

static pid_t child;
static int stop_fd = -1;

/* After this, read_all() gets the remaining events and then the end of the file. */
static void stop_recording(int signal)
{
	int saved = errno;

	if (signal != SIGCHLD)
		note_signal(signal);
	while (write(stop_fd, "1", 1) < 0 && errno == EINTR)
		;
	errno = saved;
}

static void stop_on_signals(void)
{
	const struct sigaction stop = { .sa_handler = stop_recording,
					.sa_flags = SA_RESTART | SA_NOCLDSTOP };

	stop_fd = open(STOP, O_WRONLY | O_CLOEXEC);
	if (stop_fd < 0)
		fail("cannot open " STOP ": %m");
	handle_stop_signals(&stop);
	sigaction(SIGCHLD, &stop, NULL);
	stop_if_signalled();
}

static unsigned int parse_features(void)
{
	static const char * const names[] = { "sampling", "markers", "cpu", "labels" };
	g_auto(GStrv) words = g_strsplit_set(options.features ?: "", ", ", 0);
	unsigned int features = options.features ? 0 : SDEPOT_ALL_FEATURES;

	for (char **word = words; *word; word++) {
		size_t bit = 0;

		while (bit < G_N_ELEMENTS(names) && !same_name(*word, names[bit]))
			bit++;
		if (bit < G_N_ELEMENTS(names))
			features |= 1 << bit;
		else if (**word)
			fail("'%s' is not a feature; choose from sampling, markers, cpu and labels", *word);
	}
	return features;
}

static char *parse_pids(void)
{
	g_autofree char *all = options.pids ? g_strjoinv(",", options.pids) : g_strdup("");
	g_auto(GStrv) words = g_strsplit_set(all, " ,\n", 0);
	GString *list = g_string_new("0");
	uint64_t pid;

	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		if (!parse_number(*word, INT32_MAX, &pid) || !pid || kill(pid, 0))
			fail("there is no task with the pid '%s'", *word);
		g_string_append_printf(list, ",%" PRIu64, pid);
	}
	return g_string_free(list, false);
}

static void set_number(const char *name, int value)
{
	g_autofree char *text = g_strdup_printf("%d", value);

	set_parameter(TRACER, name, text);
}

/* The recording lasts while the file is open. */
static int start_recording(void)
{
	g_autofree char *pids = parse_pids();
	g_autofree char *path = depot_file("trace", "events");
	const char *module = options.module ? module_name_of(options.module) : NULL;
	unsigned int features = parse_features();
	int fd;

	unload_at_exit();
	load_ours(TRACER);
	if (module && !is_watched(module))
		watch_until_exit(module);
	set_parameter(TRACER, "ledger", module ? watch_named(module) : "");
	set_parameter(TRACER, "pids", pids);
	set_number("features", features);
	set_number("hz", options.hz);
	set_number("buffer_kib", options.buffer_kib);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == EBUSY)
		fail("another recording is under way; there can be one at a time");
	if (fd < 0 && errno == ERANGE)
		fail("--buffer asks for more than half of this machine's memory");
	if (fd < 0 && errno == ENOMEM)
		fail("memory is too short for the buffers of a recording; ask for smaller ones with --buffer KIB");
	if (fd < 0)
		fail("cannot start recording: %m");
	return fd;
}

static void read_all(int fd, struct timeline *timeline)
{
	static __aligned(8) char buffer[1 << 17];
	ssize_t got, used;
	size_t len = 0;

	while ((got = read(fd, buffer + len, sizeof(buffer) - len)) > 0) {
		len += got;
		used = timeline_feed(timeline, buffer, len);
		if (used < 0)
			fail("the kernel's events are malformed; use the command and the modules of one release");
		len -= used;
		memmove(buffer, buffer + used, len);
		if (!child)
			progress("recording: %" PRIu64 " events; Ctrl-C ends it", timeline->events);
	}
	if (got)
		fail("cannot read the kernel's events: %m");
}

static int events_fd = -1;

/* Both files pin the tracer, which may have to be unloaded next. */
static void release_tracer(void)
{
	catch_signals();
	signal(SIGCHLD, SIG_DFL);
	close(events_fd);
	close(stop_fd);
	events_fd = stop_fd = -1;
	if (child && !kill(child, SIGTERM))
		waitpid(child, NULL, 0);
}

static const struct format *choose_format(const char *path)
{
	if (path && has_ending(path, ".nettrace"))
		return &nettrace;
	if (path && (has_ending(path, ".json") || has_ending(path, ".json.gz")))
		return &gecko;
	fail("add -o FILE.json or FILE.json.gz for the Firefox Profiler, or -o FILE.nettrace for PerfView");
}

static bool never_loaded(const char *module)
{
	g_autofree char *path = depot_file(watch_named(module) ?: "", "stats");
	g_autofree char *stats = NULL;

	return g_file_get_contents(path, &stats, NULL, NULL) && strstr(stats, "\nstate: 0\n");
}

/* Events would be lost while a large file of debug info is read or fetched. */
static void prepare_lines(void)
{
	const char *module = options.module ? module_name_of(options.module) : NULL;

	if (module && is_path(options.module) && !access(options.module, R_OK))
		symbols_use_file(module, options.module);
	use_ko_option();
	symbols_prepare(VMLINUX);
	if (module && module_exists(module))
		symbols_prepare(module);
}

int cmd_record(void)
{
	const struct format *format = choose_format(options.output);
	struct timeline *timeline;
	bool succeeded = true;
	pid_t started;

	if (options.hz < 1 || options.hz > 10000 || options.buffer_kib < 0)
		fail("--hz takes a number from 1 to 10000, and --buffer a size in KiB");
	if (options.features && !options.module && !options.pids)
		fail("--features is for the tasks of -p and -m; add one of those");
	need_debugfs();
	prepare_lines();
	timeline = timeline_new(format,
				output_open(options.output, has_ending(options.output, ".gz")));
	events_fd = start_recording();
	atexit(release_tracer);
	stop_on_signals();
	if (options.command) {
		child = child_start(options.command, false);
		if (!child)
			return EXIT_COMMAND_FAILED;
	}
	read_all(events_fd, timeline);

	progress("writing...");
	format->end(timeline->time);
	output_close(timeline->out);
	started = child;
	child = 0;
	release_tracer();
	if (started)
		succeeded = child_succeeded(started, options.command[0]);
	complain("wrote %" PRIu64 " events to %s, and lost %" PRIu64 "%s", timeline->events,
		 options.output, timeline->lost,
		 timeline->lost ? "; a larger --buffer would lose fewer" : "");
	if (options.module && never_loaded(module_name_of(options.module)))
		complain("no module called %s was loaded during the recording", options.module);
	else if (!timeline->events && !options.module && !options.pids)
		complain("no task was recorded; name one with -p, or a module with -m");
	return succeeded ? 0 : EXIT_COMMAND_FAILED;
}
