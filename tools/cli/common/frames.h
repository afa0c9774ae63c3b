/* SPDX-License-Identifier: GPL-2.0 */
/* Frames, functions and modules. Each is interned, and is never freed. */
#ifndef COMMON_FRAMES_H
#define COMMON_FRAMES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define VMLINUX "vmlinux"
#define LABELS	"label"	/* the made-up module that a timeline's labels belong to */

/* @number is the index in all_modules, all_functions or all_frames. Every name is printable. */
struct module {
	unsigned int number;
	unsigned int nr_functions;
	char *name;
	bool in_driver;			/* it is one of a set that is watched as one driver */
	struct module_file *file;	/* private to symbols.c */
};

struct function {
	unsigned int number;
	unsigned int index;	/* among its module's functions */
	struct module *module;
	char *name;
	char *full_name;	/* "name [module]", or just the name in vmlinux */
};

struct frame {
	unsigned int number;
	struct function *function;
	uint64_t offset, size;
	char *text;		/* as the kernel prints it */
	struct source_line *lines;	/* private to symbols.c */
};

extern GPtrArray *all_modules, *all_functions, *all_frames;

struct module *module_named(const char *name);
struct function *function_named(const char *name, const char *module);
struct frame *frame_from(const char *line);
struct frame *frame_for_label(const char *text);
struct frame *frame_for_inlined(const struct function *function, const struct frame *outer);

/* Made-up addresses for formats that need some. Each function gets FUNCTION_SPAN bytes. */
#define FUNCTION_SPAN 4096

static inline uint64_t module_address(const struct module *module)
{
	return (module->number + 1ULL) << 36;
}

static inline uint64_t function_address(const struct function *function)
{
	return module_address(function->module) + (uint64_t)function->index * FUNCTION_SPAN;
}

#endif /* COMMON_FRAMES_H */
