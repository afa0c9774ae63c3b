// SPDX-License-Identifier: GPL-2.0
/* Each input goes to all of the command's parsers, and what they accept goes on to the writers. */
#include <string.h>
#include <yajl/yajl_parse.h>

#include "formats/gecko.h"
#include "formats/json.h"
#include "formats/nettrace.h"
#include "formats/pprof.h"
#include "report/report.h"

static GString *written;

/* The linker's --wrap sends the writers' calls here. */
void __wrap_output_write(struct output *out, const void *bytes, size_t len)
{
	g_string_append_len(written, bytes, len);
}

static void print_json(void *unused, const char *text, size_t len)
{
	g_string_append_len(written, text, len);
}

yajl_gen __wrap_json_open(struct output *out, bool for_people)
{
	yajl_gen json = yajl_gen_alloc(NULL);

	yajl_gen_config(json, yajl_gen_print_callback, print_json, NULL);
	return json;
}

static void expect_json(void)
{
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);

	g_assert(!yajl_parse(parser, (void *)written->str, written->len) &&
		 !yajl_complete_parse(parser));
	yajl_free(parser);
}

static void as_dump(const uint8_t *data, size_t size)
{
	g_autoptr(GString)
		text = g_string_append_len(g_string_new("version: 1\n"), (char *)data, size);
	FILE *file = fmemopen(text->str, text->len, "r");
	g_autoptr(GError) error = NULL;
	struct dump dump = {};

	if (dump_parse(&dump, file, false, &error)) {
		g_autoptr(GPtrArray) rows = rows_of(&dump, dump.sites);

		g_assert(rows->len <= dump.sites->len);
		pprof_write(NULL, dump.sites, false);
	}
	for (unsigned int i = 0; i < dump.sites->len; i++) {
		const char *name =
			((struct site *)dump.sites->pdata[i])->frames[0]->function->full_name;

		g_assert(g_utf8_validate(name, -1, NULL) && !strpbrk(name, "\n\r\033"));
	}
	dump_free(&dump);
	fclose(file);
}

static void as_suppressions(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) all = suppressions_parse((const char *)data, size, &error);

	g_assert(!all == !!error);
}

static void as_events(const uint8_t *data, size_t size, const struct format *format)
{
	const struct sdepot_event start = { 1, SDEPOT_EVENTS_VERSION, 1000,
					    .type = SDEPOT_EVENT_START };
	struct timeline *timeline = timeline_new(format, NULL);
	g_autofree void *aligned = g_memdup2(data, size);

	g_string_truncate(written, 0);
	timeline_feed(timeline, &start, sizeof(start));
	timeline_feed(timeline, aligned, size);
	if (format == &gecko) {
		format->end(timeline->time);
		expect_json();
	}
	g_free(timeline);
}

static void as_kernel_log(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);
	struct incidents incidents = {};

	for (char **line = lines; *line; line++)
		incidents_feed(&incidents, &(struct kmsg_line){ .text = *line });
	incidents_cut_short(&incidents);
	g_assert(!incidents.first == !(incidents.nr_warnings + incidents.nr_oopses));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	written = written ?: g_string_new(NULL);
	as_dump(data, size);
	as_suppressions(data, size);
	as_kernel_log(data, size);
	as_events(data, size, size % 8 ? &gecko : &nettrace);
	return 0;
}
