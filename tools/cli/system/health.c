// SPDX-License-Identifier: GPL-2.0
/*
 * Only the log has an incident's text, but a flood can overwrite it. The kernel's counters lose
 * nothing, but leave out some checkers. So both are read.
 */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/messages.h"
#include "system/health.h"

#define TAINT_BAD_PAGE		(1 << 5)
#define TAINT_DIE		(1 << 7)
#define TAINT_WARN		(1 << 9)
#define TAINT_SOFTLOCKUP	(1 << 14)
#define TAINTS_OF_ANY_DRIVER	(1 << 12 | 1 << 13)	/* out of tree, and unsigned */

#define NOT_LOGGED	"(its text is not in the kernel's log, which may have overflowed)"

struct counters {
	uint64_t warnings, oopses, taints;
};

static bool started, had_lockdep;
static struct counters at_start;
static struct incidents incidents;
static int log_fd = -1;
static void (*listener)(const struct kmsg_line *line);

/* Return the number that follows @label in a file, or 0 if there is none. */
static uint64_t read_number(const char *path, const char *label)
{
	g_autofree char *text = NULL;
	const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;

	return at ? g_ascii_strtoull(at + strlen(label), NULL, 10) : 0;
}

/* Lockdep turns itself off at its first finding. */
static bool lockdep_is_on(void)
{
	return read_number("/proc/lockdep_stats", " debug_locks:");
}

static struct counters read_counters(void)
{
	return (struct counters){ read_number("/sys/kernel/warn_count", ""),
				  read_number("/sys/kernel/oops_count", ""),
				  read_number("/proc/sys/kernel/tainted", "") };
}

static struct counters since_start(void)
{
	struct counters now = started ? read_counters() : at_start;

	return (struct counters){ now.warnings - at_start.warnings, now.oopses - at_start.oopses,
				  now.taints & ~at_start.taints };
}

void health_start(void)
{
	log_fd = kmsg_open();
	if (log_fd < 0)
		complain("cannot read /dev/kmsg: %m; a kernel warning will be shown without its text");
	at_start = read_counters();
	had_lockdep = lockdep_is_on();
	started = true;
}

/* Pass each line of the kernel's to @take too, as soon as it is read. */
void health_listen(void (*take)(const struct kmsg_line *line))
{
	listener = take;
}

static void take_line(const struct kmsg_line *line)
{
	if (listener)
		listener(line);
	incidents_feed(&incidents, line);
}

static void read_log(void)
{
	/* Under a flood that never ends, every try may find lines overwritten. */
	for (int tries = 16; tries && log_fd >= 0 && !kmsg_read(log_fd, take_line); tries--)
		incidents_cut_short(&incidents);
}

/* Sleep until @fd or the log can be read, a signal comes or the time is up. Then read the log. */
void health_wait(int fd, int timeout_ms)
{
	struct pollfd fds[] = { { fd, POLLIN }, { log_fd, POLLIN } };

	poll(fds, G_N_ELEMENTS(fds), timeout_ms);
	read_log();
}

bool kernel_warned(void)
{
	return incidents.nr_warnings || since_start().warnings;
}

bool kernel_oopsed(void)
{
	struct counters new = since_start();

	return incidents.nr_oopses || new.oopses || (new.taints & TAINT_DIE);
}

/* Return every incident so far, or NULL if there was none. */
const struct incidents *health_collect(void)
{
	/* Read the counters first, so that the log has the text of all that they count. */
	struct counters new = since_start();
	bool lockdep_fired = had_lockdep && !lockdep_is_on();

	read_log();
	/* Another CPU may be in the middle of printing one. */
	if (incidents.pending || incidents.in_trace || new.warnings > incidents.nr_warnings) {
		g_usleep(G_USEC_PER_SEC / 4);
		read_log();
	}

	new.oopses = MAX(new.oopses, !!(new.taints & TAINT_DIE));
	if (new.oopses > incidents.nr_oopses)
		incidents_add(&incidents, true, new.oopses - incidents.nr_oopses, NOT_LOGGED);
	if (new.warnings > incidents.nr_warnings)
		incidents_add(&incidents, false, new.warnings - incidents.nr_warnings, NOT_LOGGED);
	if (!incidents.first && (new.taints & (TAINT_WARN | TAINT_BAD_PAGE | TAINT_SOFTLOCKUP)))
		incidents_add(&incidents, false, 1, "(the kernel became tainted; see dmesg)");
	/* Some harmless taints, such as a forced load's, turn lockdep off too. */
	if (!incidents.first && lockdep_fired && !(new.taints & ~TAINTS_OF_ANY_DRIVER))
		incidents_add(&incidents, false, 1, "(lockdep turned itself off; see dmesg)");
	return incidents.first ? &incidents : NULL;
}
