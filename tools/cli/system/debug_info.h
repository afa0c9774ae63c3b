/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that has the debug info of a module or of the kernel. */
#ifndef SYSTEM_DEBUG_INFO_H
#define SYSTEM_DEBUG_INFO_H

#include "system/elf_files.h"

struct elf_file *debug_info_find(const char *module, struct elf_file *code, const char *build_id);

#endif /* SYSTEM_DEBUG_INFO_H */
