/* SPDX-License-Identifier: GPL-2.0 */
/* An output file, which appears whole or not at all. A failed write is fatal. */
#ifndef FORMATS_OUTPUT_H
#define FORMATS_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

struct output;

struct output *output_open(const char *path, bool compress);
struct output *output_to(int fd);
void output_write(struct output *out, const void *bytes, size_t len);
void output_close(struct output *out);

#endif /* FORMATS_OUTPUT_H */
