/* SPDX-License-Identifier: GPL-2.0 */
/* Build ids and source lines, from sysfs and from modules' files. */
#ifndef SYSTEM_SYMBOLS_H
#define SYSTEM_SYMBOLS_H

#include <stdbool.h>

#include "common/frames.h"

struct text_map;

struct source_line {
	const char *file;	/* NULL if it is not known */
	int line;
	struct function *function;
	bool is_inlined;	/* into the function of the next line */
	bool in_kernel_header;
	const char *callee;	/* the inline function that this line calls, or NULL */
};

/* A frame has a line for each function that was inlined there, innermost first, and then its own. */
#define for_each_source_line(source, frame) \
	for (const struct source_line *source = source_lines(frame); source; \
	     source = source->is_inlined ? source + 1 : NULL)

void symbols_use_file(const char *module, const char *path);
void symbols_prepare(const char *module);
void use_ko_option(void);
const struct source_line *source_lines(const struct frame *frame);
struct source_line source_of(const struct frame *frame);
const struct text_map *text_map_of(const char *module);
bool has_symbol(const char *module, const char *name);
char *build_id_of(struct module *module);

#endif /* SYSTEM_SYMBOLS_H */
