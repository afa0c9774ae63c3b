// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "system/text_map.h"

/* The kernel takes a function to reach to the next symbol, so its size includes any padding. */
#define MAX_PADDING 128

static void lay_out(struct text_map *map, bool is_module, bool init)
{
	const uint64_t code = SHF_ALLOC | SHF_EXECINSTR;
	Elf_Scn *section = NULL;
	uint64_t size = 0;
	GElf_Shdr header;

	while ((section = elf_nextscn(map->elf, section)) && gelf_getshdr(section, &header)) {
		uint64_t alignment = header.sh_addralign ?: 1;

		if (header.sh_type == SHT_SYMTAB) {
			map->symbol_table = elf_getdata(section, NULL);
			map->symbol_names = header.sh_link;
		}
		if ((header.sh_flags & code) != code ||
		    g_str_has_prefix(section_name(map->elf, &header), ".init") != init)
			continue;
		size = (size + alignment - 1) / alignment * alignment;
		g_array_index(map->section_starts, uint64_t, elf_ndxscn(section)) =
			is_module ? map->end + size : 0;
		size += header.sh_size;
	}
	map->end += size;
}

/* What to add to the value of a symbol in that section, or NOT_TEXT. */
uint64_t section_start(const struct text_map *map, size_t index)
{
	return index < map->section_starts->len ? g_array_index(map->section_starts, uint64_t, index) :
						  NOT_TEXT;
}

static int by_start(const void *left, const void *right)
{
	const struct text_symbol *a = left, *b = right;

	return a->start != b->start ? (a->start > b->start) - (a->start < b->start) :
				      (a->index < b->index) - (a->index > b->index);
}

static void list_functions(struct text_map *map)
{
	GElf_Sym symbol;

	for (unsigned int i = 1; gelf_getsym(map->symbol_table, i, &symbol); i++) {
		uint64_t start = section_start(map, symbol.st_shndx);
		struct text_symbol function = { start + symbol.st_value, symbol.st_size,
						elf_strptr(map->elf, map->symbol_names, symbol.st_name), i };

		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && start != NOT_TEXT && function.name)
			g_array_append_val(map->functions, function);
	}
	/* Of two names for one function, such as init_module, the local one comes last and wins. */
	g_array_sort(map->functions, by_start);
	for (unsigned int i = 0; i < map->functions->len; i++) {
		struct text_symbol *function = &g_array_index(map->functions, struct text_symbol, i);

		function->namesake = g_hash_table_lookup(map->by_name, function->name);
		g_hash_table_insert(map->by_name, (char *)function->name, function);
	}
}

struct text_map *text_map_new(const char *module, const struct elf_file *file)
{
	struct text_map *map = g_new0(struct text_map, 1);
	const uint64_t not_text = NOT_TEXT;
	size_t nr_sections = 0;
	GElf_Ehdr header = {};

	map->module = module;
	map->elf = file->elf;
	map->section_starts = g_array_new(false, false, sizeof(uint64_t));
	map->functions = g_array_new(false, false, sizeof(struct text_symbol));
	map->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	gelf_getehdr(file->elf, &header);
	elf_getshdrnum(file->elf, &nr_sections);
	while (nr_sections--)
		g_array_append_val(map->section_starts, not_text);
	lay_out(map, header.e_type == ET_REL, false);
	map->init_start = map->end;
	lay_out(map, header.e_type == ET_REL, true);
	list_functions(map);
	return map;
}

/* Of any type. */
bool text_map_has_symbol(const struct text_map *map, const char *name)
{
	GElf_Sym symbol;

	for (unsigned int i = 1; gelf_getsym(map->symbol_table, i, &symbol); i++)
		if (!g_strcmp0(elf_strptr(map->elf, map->symbol_names, symbol.st_name), name))
			return true;
	return false;
}

/* Return NULL where the symbol was stripped. */
const struct text_symbol *function_at(const struct text_map *map, uint64_t address)
{
	const struct text_symbol *all = (struct text_symbol *)map->functions->data;
	unsigned int low = 0, high = map->functions->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - all[low - 1].start < all[low - 1].size ? &all[low - 1] : NULL;
}

/* The last function of a module reaches to the end of a page, but no function of vmlinux does. */
static bool may_be(const struct text_map *map, const struct text_symbol *function,
		   const struct frame *frame, bool is_only_one)
{
	if (function->size > frame->size || (function->size && frame->offset > function->size))
		return false;
	return frame->size - function->size < MAX_PADDING || (is_only_one && strcmp(map->module, VMLINUX));
}

/*
 * Return the addresses that @frame may stand for, as uint64_t. There is none if the file is of
 * another build, and there are several if static functions share a name and a size.
 */
GArray *addresses_of(const struct text_map *map, const struct frame *frame)
{
	const char *name = frame->function->name;
	const struct text_symbol *first = g_hash_table_lookup(map->by_name, name);
	GArray *all = g_array_new(false, false, sizeof(uint64_t));
	uint64_t address;

	for (const struct text_symbol *function = first; function; function = function->namesake) {
		address = function->start + frame->offset;
		if (may_be(map, function, frame, !first->namesake))
			g_array_append_val(all, address);
	}
	/* Where a module has no symbol, the kernel prints MODULE+OFFSET or MODULE.init+OFFSET. */
	if (!all->len && g_str_has_prefix(name, map->module)) {
		const char *rest = name + strlen(map->module);
		uint64_t start = *rest ? map->init_start : 0, end = *rest ? map->end : map->init_start;

		address = start + frame->offset;
		if ((!*rest || !strcmp(rest, ".init")) && address <= end)
			g_array_append_val(all, address);
	}
	return all;
}

/* The frame of a call that ends at @address, named as the kernel would. */
struct frame *frame_returning_to(const struct text_map *map, uint64_t address)
{
	const struct text_symbol *function = function_at(map, address - 1);
	bool init = address > map->init_start;
	g_autofree char *region = g_strconcat(map->module, init ? ".init" : "", NULL);
	struct text_symbol whole = { init ? map->init_start : 0,
				     init ? map->end - map->init_start : map->init_start, region };
	g_autofree char *text = NULL;

	function = function ?: &whole;
	text = g_strdup_printf("%s+0x%" PRIx64 "/0x%" PRIx64 " [%s]", function->name,
			       address - function->start, function->size, map->module);
	return frame_from(text);
}
