/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the loader puts a module's code, which gives each frame an address: the text comes first,
 * and the init text follows. In vmlinux the addresses are those of the file.
 */
#ifndef SYSTEM_TEXT_MAP_H
#define SYSTEM_TEXT_MAP_H

#include "common/frames.h"
#include "system/elf_files.h"

#define NOT_TEXT UINT64_MAX

struct text_symbol {
	uint64_t start, size;
	const char *name;
	unsigned int index;		/* in the file's symbol table */
	struct text_symbol *namesake;	/* the next static function of this name, or NULL */
};

/* It is never freed. */
struct text_map {
	const char *module;
	Elf *elf;
	Elf_Data *symbol_table;
	size_t symbol_names;	/* the section that has them */
	GArray *section_starts;	/* of uint64_t, by the section's index */
	uint64_t init_start, end;
	GArray *functions;	/* of struct text_symbol, by address */
	GHashTable *by_name;
};

struct text_map *text_map_new(const char *module, const struct elf_file *file);
uint64_t section_start(const struct text_map *map, size_t index);
bool text_map_has_symbol(const struct text_map *map, const char *name);
const struct text_symbol *function_at(const struct text_map *map, uint64_t address);
GArray *addresses_of(const struct text_map *map, const struct frame *frame);
struct frame *frame_returning_to(const struct text_map *map, uint64_t address);

#endif /* SYSTEM_TEXT_MAP_H */
