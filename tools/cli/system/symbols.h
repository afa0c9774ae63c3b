/* SPDX-License-Identifier: GPL-2.0 */
/* Build ids and source lines, from sysfs and from modules' files. */
#ifndef SYSTEM_SYMBOLS_H
#define SYSTEM_SYMBOLS_H

#include <stdbool.h>

#include "common/frames.h"

struct source_line {
	const char *file;	/* NULL if it is not known */
	int line;
};

void symbols_use_file(const char *module, const char *path);
void use_ko_option(void);
struct source_line source_of(const struct frame *frame);
bool has_symbol(const char *module, const char *name);
char *build_id_of(struct module *module);

#endif /* SYSTEM_SYMBOLS_H */
