// SPDX-License-Identifier: GPL-2.0
/* The parser for the format in Documentation/debugfs.rst. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/messages.h"
#include "common/signals.h"
#include "common/text.h"
#include "report/dump.h"
#include "system/debugfs.h"

#define VERSION_READ	1
#define MAX_FRAMES	256	/* 255, and the line "(truncated)" */

enum field {
	ID = 1,
	CLASS,
	ALLOCATOR,
	LIVE,
	MARK = LIVE + 2,
	TOTAL = MARK + 2,
	AGE = TOTAL + 2,
	NR_FIELDS
};

struct parser {
	struct dump *dump;
	bool since_mark;
	struct site *site;	/* the one being read; its class is NULL between sites */
};

unsigned int stack_hash(const struct site *site)
{
	uint64_t hash = 0;

	for (unsigned int i = 0; i < site->nr_frames; i++)
		hash = (hash + site->frames[i]->number + 1) * 0x9e3779b97f4a7c15;
	return hash >> 32;
}

/* Either may be NULL. */
bool same_stack(const struct site *a, const struct site *b)
{
	return a == b || (a && b && a->nr_frames == b->nr_frames &&
			  !memcmp(a->frames, b->frames, a->nr_frames * sizeof(*a->frames)));
}

static unsigned int site_hash(const void *key)
{
	const struct site *site = key;

	return stack_hash(site) ^ g_direct_hash(site->finding.holder.name) ^
	       g_direct_hash(site->finding.object.name) * 31 ^
	       (site->finding.under ? stack_hash(site->finding.under) >> 1 : 0);
}

static gboolean site_equal(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	const struct finding *x = &a->finding, *y = &b->finding;

	return a->class == b->class && a->allocator == b->allocator && same_stack(a, b) &&
	       x->evidence == y->evidence && x->by == y->by && x->handed == y->handed &&
	       x->kind == y->kind && same_holder(&x->object, &y->object) &&
	       same_holder(&x->callback, &y->callback) &&
	       same_holder(&x->holder, &y->holder) && same_stack(x->under, y->under);
}

/* A finding may name a stack that comes later in the dump. */
static void link_findings(GPtrArray *parsed)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < parsed->len; i++) {
		struct site *site = parsed->pdata[i];

		if (site->id)
			g_hash_table_insert(by_id, GUINT_TO_POINTER(site->id), site);
	}
	for (unsigned int i = 0; i < parsed->len; i++) {
		struct finding *finding = &((struct site *)parsed->pdata[i])->finding;
		struct site *handed = g_hash_table_lookup(by_id, GUINT_TO_POINTER(finding->handed_id));

		finding->under = g_hash_table_lookup(by_id, GUINT_TO_POINTER(finding->under_id));
		finding->handed = handed ? handed->frames[0] : NULL;
	}
}

static void merge_sites(struct dump *dump)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(site_hash, site_equal);

	for (unsigned int i = 0; i < dump->parsed->len; i++) {
		struct site *site = dump->parsed->pdata[i], *same = g_hash_table_lookup(seen, site);

		if (same) {
			add_amount(&same->live, site->live);
			add_amount(&same->total, site->total);
			add_amount(&same->now, site->now);
			add_amount(&same->at_mark, site->at_mark);
			same->age_ms = MAX(same->age_ms, site->age_ms);
		} else if (site->live.allocs || site->total.allocs) {
			g_hash_table_add(seen, site);
			g_ptr_array_add(dump->sites, site);
		}
	}
}

static void end_site(struct parser *parser)
{
	struct site *site = parser->site;

	if (!site->nr_frames)
		site->frames[site->nr_frames++] = frame_from(UNKNOWN_STACK);
	if (!strcmp(site->allocator, "handle"))
		finding_from_frames(&site->finding, site->frames, site->nr_frames);
	g_ptr_array_add(parser->dump->parsed,
			g_memdup2(site, sizeof(*site) + site->nr_frames * sizeof(*site->frames)));
	site->class = NULL;
}

/* The word at_mark=ALLOCS/BYTES, which is left out for 0. @words may be NULL. */
static struct amount parse_at_mark(const char *words)
{
	g_auto(GStrv) all = g_strsplit(words ?: "", " ", 0);
	struct amount amount;

	for (char **word = all; *word; word++)
		if (sscanf(*word, "at_mark=%" SCNu64 "/%" SCNu64, &amount.allocs, &amount.bytes) == 2)
			return amount;
	return (struct amount){};
}

static bool begin_site(struct parser *parser, char *line)
{
	uint64_t number[NR_FIELDS];
	char *field[NR_FIELDS];
	struct amount at_mark;
	int live = parser->since_mark ? MARK : LIVE;

	for (int i = 0; i < NR_FIELDS; i++) {
		field[i] = strsep(&line, " ");
		if (!field[i] ||
		    ((i == ID || i >= LIVE) &&
		     !g_ascii_string_to_unsigned(field[i], 10, 0, INT64_MAX, &number[i], NULL)))
			return false;
	}
	at_mark = parse_at_mark(line);
	*parser->site = (struct site){
		interned(field[CLASS]), interned(field[ALLOCATOR]),
		{ number[live], number[live + 1] }, { number[TOTAL], number[TOTAL + 1] },
		number[AGE], finding_parse(line), number[ID],
		.now = { number[LIVE], number[LIVE + 1] }, .at_mark = at_mark,
	};
	return true;
}

static bool add_stat(struct dump *dump, char *line)
{
	char *key = strsep(&line, ":");
	uint64_t value;

	if (!line || !parse_number(line, UINT64_MAX, &value))
		return false;
	g_hash_table_insert(dump->stats, g_strdup(key), g_memdup2(&value, sizeof(value)));
	return true;
}

static bool parse_line(struct parser *parser, char *line)
{
	struct site *site = parser->site;

	if (!*line) {
		if (site->class)
			end_site(parser);
		return true;
	}
	if (!site->class)
		return g_str_has_prefix(line, "site ") ? begin_site(parser, line) :
							 add_stat(parser->dump, line);
	if (!g_str_has_prefix(line, "  ") || site->nr_frames == MAX_FRAMES)
		return false;
	site->frames[site->nr_frames++] = frame_from(line + 2);
	return true;
}

bool dump_parse(struct dump *dump, FILE *file, bool since_mark, GError **error)
{
	g_autofree struct site *site =
		g_malloc0(sizeof(*site) + MAX_FRAMES * sizeof(*site->frames));
	struct parser parser = { dump, since_mark, site };
	g_autofree char *line = NULL;
	size_t room, number = 0;
	bool good = true;

	dump->stats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	dump->sites = g_ptr_array_new();
	dump->parsed = g_ptr_array_new_with_free_func(g_free);
	while (good && !caught_signal && getline(&line, &room, file) > 0) {
		good = parse_line(&parser, g_strchomp(line)) &&
		       dump_stat(dump, "version") == VERSION_READ;
		number++;
	}
	if (ferror(file))
		g_set_error_literal(error, G_FILE_ERROR, 0, strerror(errno));
	else if (dump_stat(dump, "version") != VERSION_READ)
		g_set_error(error, G_FILE_ERROR, 0, "it is not in version %d of the format; use the command and the modules of one release",
			    VERSION_READ);
	else if (!good || site->class)
		g_set_error(error, G_FILE_ERROR, 0, "line %zu is %s", number,
			    good ? "not the end" : "malformed");
	if (dump_has_evidence(dump))
		link_findings(dump->parsed);
	merge_sites(dump);
	return !*error;
}

struct dump dump_read(const char *depot, bool since_mark)
{
	struct dump dump = { g_strdup(depot) };
	FILE *file = depot_open(depot, "dump");
	GError *error = NULL;
	bool good = dump_parse(&dump, file, since_mark, &error);

	fclose(file);
	stop_if_signalled();
	if (!good)
		fail("cannot read %s: %s", depot_file(depot, "dump"), error->message);
	if (g_hash_table_contains(dump.stats, "state") && g_str_has_prefix(depot, WATCH_PREFIX))
		dump.module = dump.depot + strlen(WATCH_PREFIX);
	return dump;
}

/* Return 0 if the dump has no such key. */
uint64_t dump_stat(const struct dump *dump, const char *key)
{
	const uint64_t *value = g_hash_table_lookup(dump->stats, key);

	return value ? *value : 0;
}

/* Whether its sites say what they had live at the mark. */
bool dump_has_mark(const struct dump *dump)
{
	return g_hash_table_contains(dump->stats, "mark_ms");
}

/* A driver's own ledger has none, and nor has a watch of the first release. */
bool dump_has_evidence(const struct dump *dump)
{
	return g_hash_table_contains(dump->stats, "scanned");
}

void dump_free(struct dump *dump)
{
	g_free(dump->depot);
	g_hash_table_unref(dump->stats);
	g_ptr_array_unref(dump->sites);
	g_ptr_array_unref(dump->parsed);
}

bool is_cached(const struct site *site)
{
	return !strcmp(site->class, "cached");
}

bool is_lost(const struct site *site)
{
	return site->finding.evidence == EVIDENCE_LOST;
}

/* Where a task was interrupted, what lies beyond on the stack had no part in the allocation. */
static bool is_interrupt(const char *function)
{
	return g_str_has_prefix(function, "asm_sysvec_") || g_str_has_prefix(function, "asm_common_interrupt") ||
	       g_str_has_prefix(function, "el1h_64_irq") || g_str_has_suffix(function, "_do_softirq") ||
	       !strcmp(function, "handle_softirqs");
}

/* Whether a watch of the whole kernel saw sdepot itself allocate this. What it has lost still counts. */
bool is_our_own(const struct dump *dump, const struct site *site)
{
	static const char * const ours[] = { "sdepot", "sdepot_watch", "sdepot_trace", NULL };

	if (g_strcmp0(dump->module, "*") || is_lost(site))
		return false;
	for (unsigned int i = 0; i < site->nr_frames && !is_interrupt(site->frames[i]->function->name); i++)
		if (g_strv_contains(ours, site->frames[i]->function->module->name))
			return true;
	return false;
}
