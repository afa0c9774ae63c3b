// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/frames.h"
#include "common/text.h"

#define UNLOADED "(unloaded) "

GPtrArray *all_modules, *all_functions, *all_frames;
static GHashTable *modules, *functions, *frames, *labels;

static __attribute__((__constructor__)) void make_tables(void)
{
	all_modules = g_ptr_array_new();
	all_functions = g_ptr_array_new();
	all_frames = g_ptr_array_new();
	modules = g_hash_table_new(g_str_hash, g_str_equal);
	functions = g_hash_table_new(g_str_hash, g_str_equal);
	frames = g_hash_table_new(g_str_hash, g_str_equal);
	labels = g_hash_table_new(g_str_hash, g_str_equal);
}

static unsigned int enter(GHashTable *table, GPtrArray *all, const char *key, void *item)
{
	g_hash_table_insert(table, g_strdup(key), item);
	g_ptr_array_add(all, item);
	return all->len - 1;
}

struct module *module_named(const char *name)
{
	struct module *module = g_hash_table_lookup(modules, name);

	if (!module) {
		module = g_new0(struct module, 1);
		module->name = printable(name);
		module->number = enter(modules, all_modules, name, module);
	}
	return module;
}

struct function *function_named(const char *name, const char *module)
{
	g_autofree char *key = g_strconcat(name, "\n", module, NULL);
	struct function *function = g_hash_table_lookup(functions, key);

	if (!function) {
		function = g_new0(struct function, 1);
		function->name = printable(name);
		function->module = module_named(module);
		function->full_name = !strcmp(module, VMLINUX) ? function->name :
			g_strdup_printf("%s [%s]", function->name, function->module->name);
		function->index = function->module->nr_functions++;
		function->number = enter(functions, all_functions, key, function);
	}
	return function;
}

/* Parse "function+0xoffset/0xsize [module]". Any other text is taken as a function's name. */
struct frame *frame_from(const char *line)
{
	static GRegex *form;
	g_autoptr(GMatchInfo) match = NULL;
	g_auto(GStrv) part = NULL;
	struct frame *frame;

	line += g_str_has_prefix(line, UNLOADED) ? strlen(UNLOADED) : 0;
	frame = g_hash_table_lookup(frames, line);
	if (frame)
		return frame;

	frame = g_new0(struct frame, 1);
	frame->text = printable(line);
	frame->number = enter(frames, all_frames, line, frame);
	form = form ?: g_regex_new("^(.+)\\+0x([0-9a-f]+)/0x([0-9a-f]+)(?| \\[(.+)\\]|())$",
				   0, 0, NULL);
	if (!g_regex_match(form, frame->text, 0, &match)) {
		frame->function = function_named(frame->text, VMLINUX);
		return frame;
	}
	part = g_match_info_fetch_all(match);
	frame->function = function_named(part[1], *part[4] ? part[4] : VMLINUX);
	frame->offset = g_ascii_strtoull(part[2], NULL, 16);
	frame->size = g_ascii_strtoull(part[3], NULL, 16);
	return frame;
}

struct frame *frame_for_label(const char *text)
{
	struct frame *frame = g_hash_table_lookup(labels, text);

	if (!frame) {
		frame = g_new0(struct frame, 1);
		frame->function = function_named(text, LABELS);
		frame->text = frame->function->name;
		frame->number = enter(labels, all_frames, text, frame);
	}
	return frame;
}

/* For formats in which a frame is one function. It has no size, so it is in no file. */
struct frame *frame_for_inlined(const struct function *function, const struct frame *outer)
{
	g_autofree char *text = g_strdup_printf("%s+0x%" PRIx64 "/0x0 [%s]", function->name, outer->offset,
						function->module->name);

	return frame_from(text);
}
