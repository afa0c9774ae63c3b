/* SPDX-License-Identifier: GPL-2.0 */
/* A file that appears whole or not at all, and JSON written to one. A failed write is fatal. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <yajl/yajl_gen.h>

#include "cli.h"

struct output;

struct output *output_open(const char *path, bool compress);
void output_write(struct output *out, const void *bytes, size_t len);
void output_close(struct output *out);
bool has_ending(const char *path, const char *ending);

yajl_gen json_open(struct output *out, bool for_people);
void json_text(yajl_gen json, const char *text);
void json_text_field(yajl_gen json, const char *key, const char *text);
void json_int_field(yajl_gen json, const char *key, long long value);
void json_bool_field(yajl_gen json, const char *key, bool value);
void json_begin_map(yajl_gen json, const char *key);
void json_begin_array(yajl_gen json, const char *key);

#endif /* OUTPUT_H */
