// SPDX-License-Identifier: GPL-2.0
/* This knows the direct branches of x86 and arm64. Both have their operand in their last word. */
#include <stdlib.h>
#include <string.h>

#include "system/branches.h"

#define OPERAND		4
#define MAX_TEXT	(1 << 30)
#define ENTRY_SIZE	12	/* a landing pad and ftrace's call */

#define X86_CALL	0xe8
#define X86_JUMP	0xe9
#define X86_SHORT_JUMP	0xeb
#define ARM64_CALL	0x25
#define ARM64_JUMP	0x05

static int32_t operand_before(const struct branches *branches, uint64_t end)
{
	int32_t word;

	memcpy(&word, branches->text + end - OPERAND, OPERAND);
	return GINT32_FROM_LE(word);
}

/* Whether the bytes before @end read as a call, or with @is_jump as a jump. */
static bool ends_branch(const struct branches *branches, uint64_t end, bool is_jump)
{
	const uint8_t *opcode;

	if (end < OPERAND || end > branches->map->end)
		return false;
	if (branches->machine == EM_AARCH64)
		return !(end % 4) &&
		       (uint32_t)operand_before(branches, end) >> 26 == (is_jump ? ARM64_JUMP : ARM64_CALL);
	if (end == OPERAND)
		return false;
	opcode = branches->text + end - OPERAND - 1;
	if (!is_jump)
		return *opcode == X86_CALL;
	/* The second form is a jump on a condition. */
	return *opcode == X86_JUMP || (opcode > branches->text && opcode[-1] == 0x0f && *opcode >> 4 == 8);
}

static bool is_relative(const struct branches *branches, unsigned int type)
{
	switch (branches->machine) {
	case EM_X86_64:
		return type == R_X86_64_PLT32 || type == R_X86_64_PC32;
	case EM_386:
		return type == R_386_PLT32 || type == R_386_PC32;
	default:
		return type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;
	}
}

static void add_relocation(struct branches *branches, uint64_t start, const GElf_Rela *relocation)
{
	const struct text_map *map = branches->map;
	struct branch branch = { start + relocation->r_offset + OPERAND, .target = NOT_TEXT };
	GElf_Sym symbol;

	branch.is_jump = ends_branch(branches, branch.end, true);
	if (!is_relative(branches, GELF_R_TYPE(relocation->r_info)) ||
	    !(branch.is_jump || ends_branch(branches, branch.end, false)) ||
	    !gelf_getsym(map->symbol_table, GELF_R_SYM(relocation->r_info), &symbol))
		return;
	if (symbol.st_shndx == SHN_UNDEF) {
		branch.callee = elf_strptr(map->elf, map->symbol_names, symbol.st_name);
	} else if (section_start(map, symbol.st_shndx) != NOT_TEXT) {
		branch.target = section_start(map, symbol.st_shndx) + symbol.st_value + relocation->r_addend;
		if (branches->machine != EM_AARCH64)
			branch.target += OPERAND + operand_before(branches, branch.end);
	}
	g_array_append_val(branches->all, branch);
}

static bool read_relocation(Elf_Data *data, unsigned int type, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (type != SHT_REL || !gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

/* Return false for a file that has only debug info. */
static bool read_text(struct branches *branches)
{
	const struct text_map *map = branches->map;
	Elf_Scn *section = NULL;

	branches->text = g_malloc0(map->end + 1);
	while ((section = elf_nextscn(map->elf, section))) {
		uint64_t start = section_start(map, elf_ndxscn(section));
		Elf_Data *data = start == NOT_TEXT ? NULL : elf_getdata(section, NULL);

		if (!data || !data->d_size)
			continue;
		if (!data->d_buf || start > map->end || data->d_size > map->end - start)
			return false;
		memcpy(branches->text + start, data->d_buf, data->d_size);
	}
	return true;
}

static int by_end(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return (a->end > b->end) - (a->end < b->end);
}

/* Return NULL unless @map is of a module whose code we can read. */
struct branches *branches_read(const struct text_map *map)
{
	struct branches branches = { map };
	Elf_Scn *section = NULL;
	GElf_Rela relocation;
	GElf_Shdr header;
	GElf_Ehdr file;

	if (!gelf_getehdr(map->elf, &file) || file.e_type != ET_REL || map->end > MAX_TEXT ||
	    (file.e_machine != EM_X86_64 && file.e_machine != EM_386 && file.e_machine != EM_AARCH64) ||
	    !read_text(&branches))
		return NULL;
	branches.machine = file.e_machine;
	branches.all = g_array_new(false, false, sizeof(struct branch));
	while ((section = elf_nextscn(map->elf, section)) && gelf_getshdr(section, &header)) {
		uint64_t start = section_start(map, header.sh_info);

		for (int i = 0; start != NOT_TEXT &&
		     read_relocation(elf_getdata(section, NULL), header.sh_type, i, &relocation); i++)
			add_relocation(&branches, start, &relocation);
	}
	g_array_sort(branches.all, by_end);
	return g_memdup2(&branches, sizeof(branches));
}

const struct branch *branch_ending_at(const struct branches *branches, uint64_t end)
{
	return !branches->all->len ? NULL : bsearch(&(struct branch){ end }, branches->all->data,
						    branches->all->len, sizeof(struct branch), by_end);
}

/*
 * Where in the module a call or a jump that ends at @end leads, or NOT_TEXT. Other bytes can look
 * like one, so check the result with is_near_entry().
 */
uint64_t inner_target(const struct branches *branches, uint64_t end, bool is_jump)
{
	const struct branch *branch = branch_ending_at(branches, end);
	const bool is_arm = branches->machine == EM_AARCH64;
	uint64_t target = NOT_TEXT;

	if (branch)
		target = branch->is_jump == is_jump ? branch->target : NOT_TEXT;
	else if (ends_branch(branches, end, is_jump) && is_arm)
		target = end - OPERAND + ((int32_t)((uint32_t)operand_before(branches, end) << 6) >> 4);
	else if (ends_branch(branches, end, is_jump))
		target = end + operand_before(branches, end);
	else if (is_jump && !is_arm && end >= 2 && end <= branches->map->end &&
		 branches->text[end - 2] == X86_SHORT_JUMP)
		target = end + (int8_t)branches->text[end - 1];
	return target < branches->map->end ? target : NOT_TEXT;
}

static bool ends_ftrace_call(const struct branches *branches, uint64_t end)
{
	const struct branch *branch = branch_ending_at(branches, end);

	return branch && !g_strcmp0(branch->callee, "__fentry__");
}

/* Where symbols were stripped, a function is known by the call to ftrace that it begins with. */
bool is_near_entry(const struct branches *branches, uint64_t address)
{
	const struct text_symbol *function = function_at(branches->map, address);

	if (function)
		return address - function->start < ENTRY_SIZE;
	for (unsigned int i = 0; i < ENTRY_SIZE; i++)
		if (ends_ftrace_call(branches, address + i))
			return true;
	return false;
}

uint64_t function_end(const struct branches *branches, uint64_t entry)
{
	const struct text_symbol *function = function_at(branches->map, entry);
	uint64_t end = entry;

	if (function)
		return function->start + function->size;
	while (end < branches->map->end && !function_at(branches->map, end) &&
	       !(end >= entry + ENTRY_SIZE && ends_ftrace_call(branches, end)))
		end++;
	return end;
}
