/* SPDX-License-Identifier: GPL-2.0 */
/* Frames, functions and modules, each held once for the life of the process. */
#ifndef FRAMES_H
#define FRAMES_H

#include "cli.h"

#define VMLINUX "vmlinux"
#define LABELS	"label"

/* Each kind is numbered from 0, and every name is printable. */
struct module {
	unsigned int number;
	unsigned int nr_functions;
	char *name;
	struct module_file *file;	/* for symbols.c */
};

struct function {
	unsigned int number;
	unsigned int place;	/* among its module's */
	struct module *module;
	char *name;
	char *full_name;	/* with any [module] */
};

struct frame {
	unsigned int number;
	struct function *function;
	uint64_t offset, size;
	char *text;		/* as the kernel prints it */
};

extern GPtrArray *all_modules, *all_functions, *all_frames;

struct module *module_named(const char *name);
struct frame *frame_from(const char *line);
struct frame *frame_for_label(const char *text);
bool same_name(const char *a, const char *b);

/* Made-up addresses for formats that need some. A function has a page. */
#define FUNCTION_SPAN 4096

static inline uint64_t module_address(const struct module *module)
{
	return (module->number + 1ULL) << 36;
}

static inline uint64_t function_address(const struct function *function)
{
	return module_address(function->module) + (uint64_t)function->place * FUNCTION_SPAN;
}

/* symbols.c */
struct source_line {
	const char *file;	/* NULL if it is not known */
	int line;
};

void symbols_use_file(const char *module, const char *path);
struct source_line source_of(const struct frame *frame);
bool has_symbol(const char *module, const char *name);
char *build_id_of(struct module *module);

#endif /* FRAMES_H */
