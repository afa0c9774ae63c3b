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

#define MAX_BYTES	(1 << 20)
#define PREFIX		"leak"

static char *folded(const char *text)
{
	return g_strdelimit(g_ascii_strdown(text, -1), "-", '_');
}

static void suppression_free(void *item)
{
	struct suppression *suppression = item;

	g_free(suppression->text);
	g_pattern_spec_free(suppression->pattern);
	g_free(suppression);
}

static struct suppression *parse_line(char *line)
{
	const char *kind = g_strstrip(strsep(&line, ":"));
	struct suppression suppression = {};
	g_autofree char *glob = NULL;
	g_autofree char *core = NULL;
	bool from_start, to_end;

	if (!line || g_ascii_strcasecmp(kind, PREFIX) || !*g_strstrip(line))
		return NULL;
	from_start = line[0] == '^';
	to_end = g_str_has_suffix(line, "$");
	suppression.text = printable(line);
	core = folded(line + from_start);
	core[strlen(core) - to_end] = '\0';
	glob = g_strconcat(from_start ? "" : "*", core, to_end ? "" : "*", NULL);
	suppression.pattern = g_pattern_spec_new(glob);
	return g_memdup2(&suppression, sizeof(suppression));
}

GPtrArray *suppressions_parse(const char *bytes, size_t len, GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(suppression_free);
	g_auto(GStrv) lines = NULL;
	g_autofree char *text = NULL;

	if (memchr(bytes, '\0', len)) {
		g_set_error(error, G_FILE_ERROR, 0, "it is not UTF-8 text; save it as that");
		return NULL;
	}
	text = g_utf8_make_valid(bytes, len);
	lines = g_regex_split_simple("\r\n|\r|\n", text + 3 * g_str_has_prefix(text, "\ufeff"), 0,
				     0);
	for (int i = 0; lines[i]; i++) {
		struct suppression *suppression;

		lines[i][strcspn(lines[i], "#")] = '\0';
		if (!*g_strstrip(lines[i]))
			continue;
		suppression = parse_line(lines[i]);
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
		fail("cannot use %s: it is over 1 MiB", path);
	all = suppressions_parse(bytes, len, &error);
	if (!all)
		fail("cannot use %s: %s", path, error->message);
	return all;
}

/* Sets @used in every suppression that matches. */
static bool matches_frame(GPtrArray *suppressions, const struct frame *frame)
{
	/* Suffixes such as .isra.0 are the compiler's, and not part of the name. */
	g_autofree char *plain =
		g_strndup(frame->function->name, strcspn(frame->function->name, "."));
	struct source_line source = source_of(frame);
	g_autofree char *place = g_strdup_printf("%s:%d", source.file ?: "", source.line);
	const char *names[6] = { frame->function->name, plain, frame->function->module->name,
				 frame->text, source.file, place };
	bool any = false;

	for (size_t n = 0; n < G_N_ELEMENTS(names) && names[n]; n++) {
		g_autofree char *name = folded(names[n]);

		for (unsigned int i = 0; i < suppressions->len; i++) {
			struct suppression *suppression = suppressions->pdata[i];
			bool match = g_pattern_spec_match_string(suppression->pattern, name);

			suppression->used |= match;
			any |= match;
		}
	}
	return any;
}

static bool matches_cached(GPtrArray *suppressions, const struct frame *frame)
{
	static GHashTable *cache;
	void *match;

	cache = cache ?: g_hash_table_new(NULL, NULL);
	if (!g_hash_table_lookup_extended(cache, frame, NULL, &match)) {
		match = GINT_TO_POINTER(matches_frame(suppressions, frame));
		g_hash_table_insert(cache, (void *)frame, match);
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
