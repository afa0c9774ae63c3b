/* SPDX-License-Identifier: GPL-2.0 */
/* Writing JSON to an output. */
#ifndef FORMATS_JSON_H
#define FORMATS_JSON_H

#include <yajl/yajl_gen.h>

#include "formats/output.h"

yajl_gen json_open(struct output *out, bool for_people);
void json_text(yajl_gen json, const char *text);
void json_text_field(yajl_gen json, const char *key, const char *text);
void json_int_field(yajl_gen json, const char *key, long long value);
void json_bool_field(yajl_gen json, const char *key, bool value);
void json_begin_map(yajl_gen json, const char *key);
void json_begin_array(yajl_gen json, const char *key);

#endif /* FORMATS_JSON_H */
