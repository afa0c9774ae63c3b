// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "system/debug_info.h"
#include "system/debugfs.h"
#include "system/inlines.h"
#include "system/modinfo.h"
#include "system/symbols.h"
#include "system/text_map.h"

struct module_file {
	char *build_id;
	struct elf_file *code;	/* NULL if there is no file, or another build is loaded */
	struct text_map *code_map;

	/* The debug info is looked for when a line is first wanted. */
	bool searched;
	Dwfl_Module *dwarf;	/* NULL if there is none */
	struct text_map *dwarf_map;
};

static struct module_file *open_file(const char *module, const char *path, char *build_id)
{
	struct module_file *file = g_new0(struct module_file, 1);

	file->code = elf_file_open(path);
	file->build_id = build_id ?: file->code ? file->code->build_id : NULL;
	if (file->code && file->code->build_id && strcmp(file->build_id, file->code->build_id))
		file->code = NULL;
	return file;
}

/* A copy of debugfs need not be of the modules that are loaded here. */
void symbols_use_file(const char *module, const char *path)
{
	module_named(module)->file =
		open_file(module, path, debugfs_is_copy() ? NULL : running_build_id(module));
}

static struct module_file *file_of(struct module *module)
{
	if (!module->file) {
		g_autofree char *path = installed_path(module->name);

		module->file = open_file(module->name, path, running_build_id(module->name));
	}
	return module->file;
}

static struct module_file *with_debug_info(struct module *module)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_build_id_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct module_file *file = file_of(module);
	struct elf_file *found;
	Dwfl *dwfl;

	if (file->searched)
		return file;
	file->searched = true;
	found = debug_info_find(module->name, file->code, file->build_id);
	dwfl = found ? dwfl_begin(&callbacks) : NULL;
	if (!dwfl)
		return file;
	file->dwarf = dwfl_report_offline(dwfl, module->name, found->path,
					  fcntl(found->fd, F_DUPFD_CLOEXEC, 0));
	dwfl_report_end(dwfl, NULL, NULL);
	file->dwarf_map = text_map_new(module->name, found);
	return file;
}

/* Find the debug info now, for a caller that cannot wait later. */
void symbols_prepare(const char *module)
{
	Dwfl_Module *dwarf = with_debug_info(module_named(module))->dwarf;
	Dwarf_Addr bias;

	if (dwarf)
		dwfl_module_getdwarf(dwarf, &bias);
}

static const char *module_in(const char *path)
{
	struct elf_file *file = elf_file_open(path);
	GElf_Ehdr header;

	if (file && gelf_getehdr(file->elf, &header) && header.e_type != ET_REL &&
	    text_map_has_symbol(text_map_new(VMLINUX, file), "linux_banner"))
		return VMLINUX;
	return driver_find(path).name;
}

/* Call this after any stacks are read, so that it can tell if no frame is in a module of --ko. */
void use_ko_option(void)
{
	for (char **typed = options.ko; typed && *typed; typed++) {
		const char *name = module_in(*typed);
		struct module *module = module_named(name);

		symbols_use_file(name, strcmp(name, VMLINUX) ? driver_find(*typed).path : *typed);
		if (!module->file->code)
			fail("%s is not the build of %s that is running, so its lines would be wrong",
			     *typed, name);
		if (all_frames->len && !module->nr_functions)
			complain("no stack has a frame in %s, the module of %s", name, *typed);
		else if (!with_debug_info(module)->dwarf)
			complain("%s has no debug info, so it gives no lines; build it with -g, and do not strip it",
				 *typed);
	}
}

char *build_id_of(struct module *module)
{
	return file_of(module)->build_id;
}

/* Return NULL if there is no file of the module. */
const struct text_map *text_map_of(const char *name)
{
	struct module *module = module_named(name);
	struct module_file *file = file_of(module);

	if (file->code && !file->code_map)
		file->code_map = text_map_new(module->name, file->code);
	return file->code_map;
}

bool has_symbol(const char *module, const char *name)
{
	const struct text_map *map = text_map_of(module);

	return map && text_map_has_symbol(map, name);
}

/* Return the inline steps of @frame, or NULL. *@function becomes what the debug info calls it. */
static GArray *steps_of(const struct frame *frame, struct function **function)
{
	struct module *module = frame->function->module;
	const struct module_file *file = frame->offset ? with_debug_info(module) : NULL;
	g_autoptr(GArray) addresses = file && file->dwarf ? addresses_of(file->dwarf_map, frame) : NULL;
	const struct text_symbol *symbol;
	GElf_Addr start;
	GElf_Sym unused;
	uint64_t call;

	if (!addresses || addresses->len != 1)
		return NULL;
	/* A frame is a return address: the call is the byte before. */
	call = g_array_index(addresses, uint64_t, 0) - 1;
	symbol = function_at(file->dwarf_map, call);
	if (!symbol || !dwfl_module_getsym_info(file->dwarf, symbol->index, &unused, &start, NULL, NULL, NULL))
		return NULL;
	if (!g_hash_table_contains(file->dwarf_map->by_name, frame->function->name))
		*function = function_named(symbol->name, module->name);
	return inline_steps(file->dwarf, start + call - symbol->start);
}

/* Stacks leave the allocators out, so the inline ones, such as kzalloc(), go too. */
static bool is_inline_allocator(const struct inline_step *step)
{
	return step->function && step->in_kernel_header &&
	       (strstr(step->function, "alloc") || strstr(step->function, "_noprof"));
}

static struct source_line *look_up(const struct frame *frame)
{
	struct function *outermost = frame->function;
	g_autoptr(GArray) steps = steps_of(frame, &outermost);
	struct source_line *lines = g_new0(struct source_line, steps ? steps->len : 1), *next = lines;

	lines->function = outermost;
	for (unsigned int i = 0; steps && i < steps->len; i++) {
		const struct inline_step *step = &g_array_index(steps, struct inline_step, i);

		if (next == lines && is_inline_allocator(step))
			continue;
		*next++ = (struct source_line){
			step->file ? interned(step->file) : NULL, step->line,
			step->function ? function_named(step->function, outermost->module->name) : outermost,
			step->function, step->in_kernel_header, i ? interned(step[-1].function) : NULL,
		};
	}
	return lines;
}

/* The result lasts, so any symbols_use_file() for the frame's module must come first. */
const struct source_line *source_lines(const struct frame *frame)
{
	if (!frame->lines)
		((struct frame *)frame)->lines = look_up(frame);
	return frame->lines;
}

/* The one line to name for @frame: the innermost that is not in a header of the kernel. */
struct source_line source_of(const struct frame *frame)
{
	const struct source_line *source = source_lines(frame);

	while (source->is_inlined && source->in_kernel_header)
		source++;
	return *source;
}
