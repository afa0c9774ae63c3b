// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/stats.h"
#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "formats/answer.h"
#include "system/debugfs.h"

/* @depot is "" for the list of them all. Return NULL if it has just gone. */
static char *read_stats(const char *depot)
{
	g_autofree char *path = depot_file(depot, "stats");
	g_autoptr(GError) error = NULL;
	char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, &error) && error->code != G_FILE_ERROR_NOENT)
		fail("%s", error->message);
	return text;
}

static void put_depot(yajl_gen json, const char *depot, char *text)
{
	json_text_field(json, "name", interned(depot));
	json_begin_map(json, "stats");
	while (text) {
		char *value = strsep(&text, "\n");
		const char *key = strsep(&value, ":");
		uint64_t number;

		if (value && parse_number(value, INT64_MAX, &number))
			json_int_field(json, interned(key), number);
	}
	yajl_gen_map_close(json);
}

static void print_json_of_all(void)
{
	g_autoptr(GPtrArray) depots = depots_with("stats");
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	yajl_gen json;

	for (unsigned int i = 0; i < depots->len; i++)
		g_ptr_array_add(texts, read_stats(depots->pdata[i]));
	json = json_begin_answer();
	json_begin_array(json, "depots");
	for (unsigned int i = 0; i < depots->len; i++) {
		if (!texts->pdata[i])
			continue;
		yajl_gen_map_open(json);
		put_depot(json, depots->pdata[i], texts->pdata[i]);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
	json_end_answer(json);
}

int cmd_stats(void)
{
	g_autofree char *depot = options.args[0] ? depot_find(options.args[0], "stats") : NULL;
	g_autofree char *text = read_stats(depot ?: "");
	yajl_gen json;

	if (!text && depot)
		fail("%s has just gone", depot);
	if (!text)
		fail("there is no depot, since sdepot.ko is not loaded; start with 'sdepot watch MODULE'");
	if (!options.json) {
		fputs(text, stdout);
	} else if (!depot) {
		print_json_of_all();
	} else {
		json = json_begin_answer();
		put_depot(json, depot, text);
		json_end_answer(json);
	}
	return 0;
}
