// SPDX-License-Identifier: GPL-2.0
#include "formats/frame_json.h"
#include "formats/json.h"
#include "formats/paths_json.h"
#include "formats/report_json.h"

static void put_place(yajl_gen json, const char *key, const struct frame *frame)
{
	json_begin_map(json, key);
	put_frame(json, frame);
	yajl_gen_map_close(json);
}

static void put_path(yajl_gen json, const struct path *path)
{
	g_autofree char *callee = callee_name(&path->call);

	yajl_gen_map_open(json);
	json_text_field(json, "site", path->site);
	json_int_field(json, "nth", path->call.nth);
	if (path->call.caller) {
		json_text_field(json, "call", callee);
		put_place(json, "at", path->call.caller);
	}
	json_text_field(json, "result", path_result_names[path->result]);
	if (path->detail)
		json_text_field(json, "detail", path->detail);
	json_bool_field(json, "from_journal", path->from_journal);
	yajl_gen_map_close(json);
}

static void put_leak(yajl_gen json, const struct path_leak *leak)
{
	yajl_gen_map_open(json);
	json_int_field(json, "bytes", leak->report.held.bytes);
	json_int_field(json, "allocations", leak->report.held.allocs);
	put_place(json, "from", leak->frame);
	json_begin_array(json, "fail");
	for (unsigned int i = 0; i < leak->paths->len; i++)
		json_text(json, ((struct path *)leak->paths->pdata[i])->site);
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}

static void put_paths(yajl_gen json, const void *data)
{
	const struct paths *paths = data;

	json_begin_map(json, "error_paths");
	json_int_field(json, "calls", paths->calls.all->len);
	json_int_field(json, "unlisted", paths->calls.unlisted);
	json_int_field(json, "planned", paths->planned);
	json_begin_array(json, "rounds");
	for (unsigned int i = 0; i < paths->all->len; i++)
		put_path(json, paths->all->pdata[i]);
	yajl_gen_array_close(json);
	json_begin_array(json, "findings");
	for (unsigned int i = 0; i < paths->leaks->len; i++)
		put_leak(json, paths->leaks->pdata[i]);
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}

void paths_print_json(const struct paths *paths)
{
	report_print_json_with(&paths->whole, put_paths, paths);
}
