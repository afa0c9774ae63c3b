// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "formats/json.h"

static void json_print(void *out, const char *text, size_t len)
{
	output_write(out, text, len);
}

yajl_gen json_open(struct output *out, bool for_people)
{
	yajl_gen json = yajl_gen_alloc(NULL);

	yajl_gen_config(json, yajl_gen_print_callback, json_print, out);
	yajl_gen_config(json, yajl_gen_beautify, for_people);
	yajl_gen_config(json, yajl_gen_indent_string, "  ");
	return json;
}

/* @text is UTF-8. NULL is written as null. */
void json_text(yajl_gen json, const char *text)
{
	if (text)
		yajl_gen_string(json, (const unsigned char *)text, strlen(text));
	else
		yajl_gen_null(json);
}

void json_text_field(yajl_gen json, const char *key, const char *text)
{
	json_text(json, key);
	json_text(json, text);
}

void json_int_field(yajl_gen json, const char *key, long long value)
{
	json_text(json, key);
	yajl_gen_integer(json, value);
}

void json_bool_field(yajl_gen json, const char *key, bool value)
{
	json_text(json, key);
	yajl_gen_bool(json, value);
}

void json_begin_map(yajl_gen json, const char *key)
{
	json_text(json, key);
	yajl_gen_map_open(json);
}

void json_begin_array(yajl_gen json, const char *key)
{
	json_text(json, key);
	yajl_gen_array_open(json);
}
