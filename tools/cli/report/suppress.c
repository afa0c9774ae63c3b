// SPDX-License-Identifier: GPL-2.0
/*
 * Suppressions, as LeakSanitizer has them. "leak:PATTERN" matches a part of any frame's
 * function, module, file:line or whole text; * is anything, and ^ and $ tie it to the ends.
 */
#include <string.h>

#include "common/messages.h"
#include "common/text.h"
#include "report/suppress.h"
#include "system/symbols.h"

#define MAX_BYTES	(16 << 20)
#define PREFIX		"leak"
#define GRAM		sizeof(uint32_t)

static char *folded(const char *text)
{
	return g_strdelimit(g_ascii_strdown(text, -1), "-", '_');
}

static void suppression_free(void *item)
{
	struct suppression *suppression = item;

	g_free(suppression->text);
	g_free(suppression->glob);
	g_pattern_spec_free(suppression->pattern);
	g_free(suppression);
}

static struct suppression *parse_line(char *line)
{
	const char *kind = g_strstrip(strsep(&line, ":"));
	struct suppression suppression = {};
	g_autofree char *core = NULL;
	bool from_start, to_end;

	if (!line || g_ascii_strcasecmp(kind, PREFIX) || !*g_strstrip(line))
		return NULL;
	from_start = line[0] == '^';
	to_end = g_str_has_suffix(line, "$");
	suppression.text = printable(line);
	core = folded(line + from_start);
	core[strlen(core) - to_end] = '\0';
	suppression.glob = g_strconcat(from_start ? "" : "*", core, to_end ? "" : "*", NULL);
	suppression.pattern = g_pattern_spec_new(suppression.glob);
	return g_memdup2(&suppression, sizeof(suppression));
}

/* As strsep(), for lines that end in LF, CR or both. */
static char *next_line(char **rest)
{
	bool has_both = !strncmp(*rest + strcspn(*rest, "\r\n"), "\r\n", 2);
	char *line = strsep(rest, "\r\n");

	if (has_both)
		++*rest;
	return line;
}

GPtrArray *suppressions_parse(const char *bytes, size_t len, GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(suppression_free);
	g_autofree char *text = NULL;
	char *rest;

	if (memchr(bytes, '\0', len)) {
		g_set_error(error, G_FILE_ERROR, 0, "it is not UTF-8 text; save it as that");
		return NULL;
	}
	text = g_utf8_make_valid(bytes, len);
	rest = text + 3 * g_str_has_prefix(text, "\ufeff");
	for (int i = 0; rest; i++) {
		struct suppression *suppression;
		char *line = next_line(&rest);

		line[strcspn(line, "#")] = '\0';
		if (!*g_strstrip(line))
			continue;
		suppression = parse_line(line);
		if (!suppression) {
			g_set_error(error, G_FILE_ERROR, 0,
				    "line %d is not of the form leak:function", i + 1);
			return NULL;
		}
		g_ptr_array_add(all, suppression);
	}
	return g_steal_pointer(&all);
}

/* The list is empty if @path is NULL. */
GPtrArray *suppressions_read(const char *path)
{
	g_autofree char *bytes = g_malloc(MAX_BYTES + 1);
	FILE *file = fopen(path ?: "/dev/null", "re");
	size_t len = file ? fread(bytes, 1, MAX_BYTES + 1, file) : 0;
	GError *error = NULL;
	GPtrArray *all;

	if (!file || ferror(file))
		fail("cannot read %s: %m", path);
	fclose(file);
	if (len > MAX_BYTES)
		fail("cannot use %s: it is over 16 MiB", path);
	all = suppressions_parse(bytes, len, &error);
	if (!all)
		fail("cannot use %s: %s", path, error->message);
	return all;
}

/*
 * A name can only match a pattern if it has each run of GRAM plain characters in that. So each
 * pattern is filed under one such run, and a name is tried against those under its own runs.
 */
struct index {
	GHashTable *by_gram;	/* of GPtrArray; 0 has the patterns with no such run */
	GHashTable *names, *frames;	/* whether each has matched */
};

static void *gram_at(const char *text)
{
	uint32_t gram;

	memcpy(&gram, text, GRAM);
	return GUINT_TO_POINTER(gram);
}

static void file_under_rarest_gram(struct index *index, struct suppression *suppression)
{
	unsigned int least = UINT_MAX;
	void *rarest = NULL;
	GPtrArray *list;

	for (const char *at = suppression->glob; *at && least; at++) {
		if (strnlen(at, GRAM) < GRAM || memchr(at, '*', GRAM) || memchr(at, '?', GRAM))
			continue;
		list = g_hash_table_lookup(index->by_gram, gram_at(at));
		if (!list || list->len < least) {
			least = list ? list->len : 0;
			rarest = gram_at(at);
		}
	}
	list = g_hash_table_lookup(index->by_gram, rarest) ?: g_ptr_array_new();
	g_ptr_array_add(list, suppression);
	g_hash_table_insert(index->by_gram, rarest, list);
}

static struct index *index_of(const GPtrArray *suppressions)
{
	struct index *index = g_new(struct index, 1);

	*index = (struct index){ g_hash_table_new(NULL, NULL), g_hash_table_new(g_str_hash, g_str_equal),
				 g_hash_table_new(NULL, NULL) };
	for (unsigned int i = 0; i < suppressions->len; i++)
		file_under_rarest_gram(index, suppressions->pdata[i]);
	return index;
}

/* Sets @used in every suppression that matches. @list may be NULL. */
static bool matches_list(const GPtrArray *list, const char *name)
{
	bool any = false;

	for (unsigned int i = 0; list && i < list->len; i++) {
		struct suppression *suppression = list->pdata[i];
		bool match = g_pattern_spec_match_string(suppression->pattern, name);

		suppression->used |= match;
		any |= match;
	}
	return any;
}

static bool matches_name(struct index *index, const char *text)
{
	g_autofree char *name = folded(text);
	size_t len = strlen(name);
	void *known;
	bool any;

	if (g_hash_table_lookup_extended(index->names, name, NULL, &known))
		return known;
	any = matches_list(g_hash_table_lookup(index->by_gram, NULL), name);
	for (size_t i = 0; i + GRAM <= len; i++)
		any |= matches_list(g_hash_table_lookup(index->by_gram, gram_at(name + i)), name);
	g_hash_table_insert(index->names, g_steal_pointer(&name), GINT_TO_POINTER(any));
	return any;
}

static bool matches_function(struct index *index, const struct function *function)
{
	/* Suffixes such as .isra.0 are the compiler's, and not part of the name. */
	g_autofree char *plain = g_strndup(function->name, strcspn(function->name, "."));
	bool any = matches_name(index, function->name);

	return matches_name(index, plain) || any;
}

static bool matches_frame(struct index *index, const struct frame *frame)
{
	bool any = matches_name(index, frame->text);

	any |= matches_name(index, frame->function->module->name);
	any |= matches_function(index, frame->function);
	for_each_source_line(source, frame) {
		g_autofree char *place = g_strdup_printf("%s:%d", source->file ?: "", source->line);

		any |= matches_function(index, source->function);
		if (source->file) {
			any |= matches_name(index, source->file);
			any |= matches_name(index, place);
		}
	}
	return any;
}

static bool matches_cached(GPtrArray *suppressions, const struct frame *frame)
{
	static struct index *index;
	void *match;

	index = index ?: index_of(suppressions);
	if (!g_hash_table_lookup_extended(index->frames, frame, NULL, &match)) {
		match = GINT_TO_POINTER(matches_frame(index, frame));
		g_hash_table_insert(index->frames, (void *)frame, match);
	}
	return match;
}

static bool matches_stack(GPtrArray *suppressions, const struct site *site)
{
	bool any = false;

	for (unsigned int i = 0; i < site->nr_frames; i++)
		any |= matches_cached(suppressions, site->frames[i]);
	return any;
}

/* Each frame's result is cached, so every call must pass the same @suppressions. */
bool suppresses(GPtrArray *suppressions, const struct site *site)
{
	const struct finding *finding = &site->finding;
	bool any;

	if (!suppressions->len)
		return false;
	any = matches_stack(suppressions, site);
	if (finding->handed)
		any |= matches_cached(suppressions, finding->handed);
	/* What a lost object alone keeps alive goes with it. */
	if (is_lost(site) && finding->under)
		any |= matches_stack(suppressions, finding->under);
	return any;
}
