/* SPDX-License-Identifier: GPL-2.0 */
/* Opening ELF files, compressed or not. */
#ifndef SYSTEM_ELF_FILES_H
#define SYSTEM_ELF_FILES_H

#include <gelf.h>
#include <stdbool.h>

/* It is never freed. */
struct elf_file {
	char *path;
	int fd;		/* in a form that libdw reads */
	Elf *elf;
	char *build_id;	/* in hex, or NULL */
};

struct elf_file *elf_file_open(const char *path);
const char *section_name(Elf *elf, const GElf_Shdr *header);
bool has_debug_info(const struct elf_file *file);
char *running_build_id(const char *module);

#endif /* SYSTEM_ELF_FILES_H */
