// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>

#include "system/inlines.h"

/* Clang writes no index of addresses, and older releases of libdw need one. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

/* Replace @scope by its child that has @pc, if it has one. */
static bool step_in(Dwarf_Die *scope, Dwarf_Addr pc)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		     tag == DW_TAG_lexical_block) && dwarf_haspc(&child, pc) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* A driver may have a folder "include" too, so find the kernel's by the header that defines u32. */
static char *kernel_folder(Dwarf_Files *files, size_t nr)
{
	static const char mark[] = "include/asm-generic/int-ll64.h";

	while (nr--) {
		const char *file = dwarf_filesrc(files, nr, NULL, NULL);

		if (file && g_str_has_suffix(file, mark))
			return g_strndup(file, strlen(file) - strlen(mark));
	}
	return NULL;
}

static bool is_kernel_header(const char *file, const char *folder)
{
	if (!file || !folder || !g_str_has_prefix(file, folder) || !g_str_has_suffix(file, ".h"))
		return false;
	file += strlen(folder);
	return g_str_has_prefix(file, "include/") || (g_str_has_prefix(file, "arch/") && strstr(file, "/include/"));
}

static void place_call(struct inline_step *caller, Dwarf_Die *inlined, Dwarf_Files *files)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line))
		return;
	caller->file = dwarf_filesrc(files, file, NULL, NULL);
	caller->line = line;
}

/* Return at least one struct inline_step, the innermost first. The last names no function. */
GArray *inline_steps(Dwfl_Module *module, Dwarf_Addr address)
{
	GArray *steps = g_array_new(false, true, sizeof(struct inline_step));
	g_autofree char *folder = NULL;
	struct inline_step step = {};
	Dwarf_Die *unit, scope;
	Dwarf_Files *files;
	Dwarf_Line *line;
	Dwarf_Addr bias;
	size_t nr_files;

	unit = unit_at(module, address, &bias);
	if (!unit || dwarf_getsrcfiles(unit, &files, &nr_files))
		return g_array_set_size(steps, 1);
	for (scope = *unit; step_in(&scope, address - bias);) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		place_call(&step, &scope, files);
		g_array_prepend_val(steps, step);
		step = (struct inline_step){ dwarf_diename(&scope) ?: "?" };
	}
	line = dwarf_getsrc_die(unit, address - bias);
	if (line && !dwarf_lineno(line, &step.line))
		step.file = dwarf_linesrc(line, NULL, NULL);
	g_array_prepend_val(steps, step);

	folder = kernel_folder(files, nr_files);
	for (unsigned int i = 0; i < steps->len; i++) {
		struct inline_step *each = &g_array_index(steps, struct inline_step, i);

		each->in_kernel_header = is_kernel_header(each->file, folder);
	}
	return steps;
}
