// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#include "common/messages.h"
#include "common/options.h"
#include "common/text.h"
#include "system/modinfo.h"
#include "system/symbols.h"

struct module_file {
	Dwfl_Module *elf;	/* NULL if there is no file, or another build is loaded */
	GHashTable *starts;	/* function name -> address, or NULL if it is ambiguous */
	char *build_id;
};

static char *hex(const unsigned char *bytes, size_t len)
{
	GString *text = g_string_new(NULL);

	while (len--)
		g_string_append_printf(text, "%02x", *bytes++);
	return g_string_free(text, false);
}

static char *running_build_id(const char *module)
{
	g_autofree char *path = !strcmp(module, VMLINUX) ? g_strdup("/sys/kernel/notes") :
		g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", module);
	g_autofree char *notes = NULL;
	size_t len, at = 0;

	if (!g_file_get_contents(path, &notes, &len, NULL))
		return NULL;
	while (at + sizeof(Elf32_Nhdr) <= len) {
		const Elf32_Nhdr *note = (const void *)(notes + at);
		size_t id = at + sizeof(*note) + (note->n_namesz + 3UL) / 4 * 4;

		at = id + (note->n_descsz + 3UL) / 4 * 4;
		if (at <= len && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
		    !memcmp(note + 1, "GNU", 4))
			return hex((const unsigned char *)notes + id, note->n_descsz);
	}
	return NULL;
}

static struct module_file *open_file(const char *module, const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct module_file *file = g_new0(struct module_file, 1);
	Dwfl *dwfl = path ? dwfl_begin(&callbacks) : NULL;
	const unsigned char *bits;
	GElf_Addr unused;
	int len;

	file->build_id = running_build_id(module);
	file->elf = dwfl ? dwfl_report_offline(dwfl, module, path, -1) : NULL;
	if (!file->elf)
		return file;
	dwfl_report_end(dwfl, NULL, NULL);
	len = dwfl_module_build_id(file->elf, &bits, &unused);
	if (len > 0) {
		char *id = hex(bits, len);

		file->build_id = file->build_id ?: id;
		if (strcmp(file->build_id, id))
			file->elf = NULL;
	}
	return file;
}

void symbols_use_file(const char *module, const char *path)
{
	module_named(module)->file = open_file(module, path);
}

/* Call this after the dump is read, so that it can tell if no frame is in the module of --ko. */
void use_ko_option(void)
{
	unsigned int known = all_modules->len;
	struct driver driver;

	if (!options.ko)
		return;
	driver = driver_find(options.ko);
	symbols_use_file(driver.name, driver.path);
	if (all_modules->len > known)
		complain("no stack has a frame in %s, the module of %s", driver.name, options.ko);
}

static struct module_file *file_of(struct module *module)
{
	if (!module->file) {
		g_autofree char *path = installed_path(module->name);

		module->file = open_file(module->name, path);
	}
	return module->file;
}

char *build_id_of(struct module *module)
{
	return file_of(module)->build_id;
}

bool has_symbol(const char *module, const char *name)
{
	Dwfl_Module *elf = file_of(module_named(module))->elf;
	GElf_Sym symbol;

	for (int i = dwfl_module_getsymtab(elf) - 1; i > 0; i--)
		if (!g_strcmp0(dwfl_module_getsym(elf, i, &symbol, NULL), name))
			return true;
	return false;
}

static GHashTable *index_functions(Dwfl_Module *elf)
{
	GHashTable *starts = g_hash_table_new(g_str_hash, g_str_equal);

	for (int i = dwfl_module_getsymtab(elf) - 1; i > 0; i--) {
		GElf_Addr start;
		GElf_Sym symbol;
		char *name =
			(char *)dwfl_module_getsym_info(elf, i, &symbol, &start, NULL, NULL, NULL);

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			g_hash_table_insert(starts, name,
					    g_hash_table_contains(starts, name) ?
						    NULL :
						    g_memdup2(&start, sizeof(start)));
	}
	return starts;
}

/* For code inlined from a header, such as kmalloc(), find the line of the call in the .c file. */
static void step_out_of_headers(Dwfl_Module *elf, Dwarf_Addr address, struct source_line *source)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = dwfl_module_addrdie(elf, address, &bias);
	g_autofree Dwarf_Die *innermost = NULL, *scopes = NULL;
	Dwarf_Files *files;
	int nr = 0;

	if (unit && !dwarf_getsrcfiles(unit, &files, NULL) &&
	    dwarf_getscopes(unit, address - bias, &innermost) > 0)
		nr = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < nr && source->file && g_str_has_suffix(source->file, ".h"); i++) {
		Dwarf_Attribute attribute;
		Dwarf_Word file, line;

		if (!dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_file, &attribute), &file) &&
		    !dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &line))
			*source = (struct source_line){ dwarf_filesrc(files, file, NULL, NULL), line };
	}
}

struct source_line source_of(const struct frame *frame)
{
	struct module_file *file = file_of(frame->function->module);
	struct source_line source = {};
	const GElf_Addr *start;
	Dwarf_Addr call;

	if (!file->elf || !frame->offset)
		return source;
	file->starts = file->starts ?: index_functions(file->elf);
	start = g_hash_table_lookup(file->starts, frame->function->name);
	if (!start)
		return source;
	/* A frame is a return address: the call is the byte before. */
	call = *start + frame->offset - 1;
	source.file = dwfl_lineinfo(dwfl_module_getsrc(file->elf, call), NULL, &source.line, NULL,
				    NULL, NULL);
	step_out_of_headers(file->elf, call, &source);
	if (source.file)
		source.file = interned(source.file);
	return source;
}
