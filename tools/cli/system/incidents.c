// SPDX-License-Identifier: GPL-2.0
/*
 * Any driver can log "WARNING:" or "BUG:". So a line counts only if it has the form of one of the
 * kernel's headlines, and a call trace follows it.
 */
#include <string.h>
#include <sys/syslog.h>

#include "system/incidents.h"

#define MAX_KEPT	10	/* of warnings, and of oopses */
#define MAX_FRAMES	256
#define TRACE_WITHIN_US	(10 * G_USEC_PER_SEC)	/* a serial console can be this slow */

#define SYMBOL		"([^ ?]\\S*\\+0x[0-9a-f]+/0x[0-9a-f]+|0x[0-9a-f]+)"
#define MODULE		"(?| \\[([^] ]+)[^]]*\\]|())"	/* a build id may follow the name */

enum form {
	WARN,
	FAULT,		/* the cause of an oops, which DIE then follows */
	DIE,
	LOCKDEP,	/* only below a RULER */
	CHECKER,
	RULER,
	CUT,
	TRACE_START,
	TRACE_END,
	FRAME,
	FAULTING_FRAME,
	STAND_IN,
	OTHER
};

static const char * const patterns[OTHER] = {
	[WARN] = "WARNING: (CPU: \\d+ PID: \\d+ at |.*, CPU#\\d+: )",
	[FAULT] = "BUG: (kernel NULL pointer|unable to handle|.*stack guard page)|[kK]ernel BUG at |"
		  "Unable to handle kernel ",
	[DIE] = "\\S.*: [0-9a-f]{4,} \\[#\\d+\\]",
	[LOCKDEP] = "WARNING: .*(lock|RCU|chain_key|contention)|\\[ BUG: ",
	[CHECKER] = "(watchdog: )?BUG: |BUG \\S+ \\(.*\\): |UBSAN: |"
		    "(rcu: )?INFO: (task .* blocked |rcu.* stall|trying to register non-static)",
	[RULER] = "={16,}$",
	[CUT] = "-+\\[ cut here \\]",
	[TRACE_START] = "Call [Tt]race:",
	[TRACE_END] = " </TASK>|---\\[ end |$",
	[FRAME] = " +" SYMBOL MODULE "( \\(\\w+\\))?$",
	[FAULTING_FRAME] = "(?:RIP: 0010:|EIP: )" SYMBOL MODULE,
	[STAND_IN] = "sdepot_watch: in the backtrace above, (.+) stands for (.+)",
};

/* Set @parts to what the pattern has captured. */
static enum form classify(const char *text, GStrv *parts)
{
	static GRegex *regexes[OTHER];

	for (enum form form = 0; form < OTHER; form++) {
		g_autoptr(GMatchInfo) match = NULL;

		regexes[form] = regexes[form] ?:
			g_regex_new(patterns[form], G_REGEX_ANCHORED | G_REGEX_RAW, 0, NULL);
		if (g_regex_match(regexes[form], text, 0, &match)) {
			*parts = g_match_info_fetch_all(match);
			return form;
		}
	}
	return OTHER;
}

static struct incident *incident_new(bool is_oops, const char *headline)
{
	struct incident incident = { is_oops, kmsg_without_addresses(headline),
				     .frames = g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&incident, sizeof(incident));
}

static void incident_free(struct incident *incident)
{
	g_free(incident->headline);
	g_free(incident->message);
	g_ptr_array_unref(incident->frames);
	g_free(incident);
}

/* Count @incident @nr times. Return it, or NULL if enough are kept already and it was freed. */
static struct incident *count(struct incidents *incidents, struct incident *incident,
			      unsigned int nr)
{
	unsigned int *total = incident->is_oops ? &incidents->nr_oopses : &incidents->nr_warnings;
	bool keep = *total < MAX_KEPT;

	*total += nr;
	if (!keep) {
		incident_free(incident);
		return NULL;
	}
	incidents->first = incidents->first ?: g_ptr_array_new();
	g_ptr_array_add(incidents->first, incident);
	return incident;
}

/* Add @nr incidents that are known by other means than the log. */
void incidents_add(struct incidents *incidents, bool is_oops, unsigned int nr, const char *headline)
{
	count(incidents, incident_new(is_oops, headline), nr);
}

static void take_headline(struct incidents *incidents, enum form form, const struct kmsg_line *line)
{
	if (form == DIE && incidents->pending && incidents->pending_form == FAULT) {
		incidents->pending->is_oops = true;
		incidents->pending_form = DIE;
		return;
	}
	g_clear_pointer(&incidents->pending, incident_free);
	incidents->pending = incident_new(form == DIE, line->text);
	incidents->pending_form = form;
	incidents->headline_us = line->time_us;
	incidents->in_trace = false;
	if (form == WARN)
		incidents->pending->message = g_steal_pointer(&incidents->message);
}

static void start_trace(struct incidents *incidents)
{
	struct incident *pending = g_steal_pointer(&incidents->pending);

	incidents->traced = pending ? count(incidents, pending, 1) : NULL;
	incidents->in_trace = incidents->traced;
}

static void add_frame(struct incident *incident, GStrv parts)
{
	g_autofree char *text = *parts[2] ? g_strdup_printf("%s [%s]", parts[1], parts[2]) :
					    g_strdup(parts[1]);

	if (incident->frames->len < MAX_FRAMES)
		g_ptr_array_add(incident->frames, kmsg_without_addresses(text));
}

/*
 * The watcher's return hook hides a caller behind a stand-in frame. It then logs each true caller,
 * innermost first, so each line replaces the first stand-in that is left.
 */
static void restore_caller(struct incident *incident, const char *stand_in, const char *caller)
{
	g_autofree char *wanted = kmsg_without_addresses(stand_in);
	unsigned int i;

	if (g_ptr_array_find_with_equal_func(incident->frames, wanted, g_str_equal, &i)) {
		g_free(incident->frames->pdata[i]);
		incident->frames->pdata[i] = kmsg_without_addresses(caller);
	}
}

void incidents_feed(struct incidents *incidents, const struct kmsg_line *line)
{
	g_auto(GStrv) parts = NULL;
	enum form form;

	/*
	 * No headline has so mild a level, though "cut here" may. Skipping the other such lines lets
	 * us keep up with a flood.
	 */
	if (line->level > LOG_WARNING && !incidents->pending && !incidents->in_trace &&
	    !strstr(line->text, "[ cut here ]"))
		return;
	if (line->time_us > incidents->headline_us + TRACE_WITHIN_US) {
		g_clear_pointer(&incidents->pending, incident_free);
		incidents->in_trace = false;
	}

	form = classify(line->text, &parts);
	if (form <= CHECKER && (form != LOCKDEP || incidents->after_ruler))
		take_headline(incidents, form, line);
	else if (form == TRACE_START)
		start_trace(incidents);
	else if (form == TRACE_END)
		incidents->in_trace = false;
	else if ((form == FRAME || form == FAULTING_FRAME) && incidents->in_trace)
		add_frame(incidents->traced, parts);
	else if (form == FAULTING_FRAME && incidents->pending)
		add_frame(incidents->pending, parts);
	else if (form == STAND_IN && incidents->traced)
		restore_caller(incidents->traced, parts[1], parts[2]);

	/* WARN() prints its message between "cut here" and the headline. */
	g_clear_pointer(&incidents->message, g_free);
	if (incidents->after_cut && form != WARN)
		incidents->message = kmsg_without_addresses(line->text);
	incidents->after_cut = form == CUT;
	incidents->after_ruler = form == RULER;
}

/* Lines were lost. Keep a headline whose form is unmistakable, though its trace may be gone. */
void incidents_cut_short(struct incidents *incidents)
{
	if (incidents->pending_form == WARN || incidents->pending_form == DIE)
		start_trace(incidents);
	g_clear_pointer(&incidents->pending, incident_free);
	incidents->traced = NULL;
	incidents->in_trace = false;
}
