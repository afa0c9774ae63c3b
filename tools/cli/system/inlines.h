/* SPDX-License-Identifier: GPL-2.0 */
/* What DWARF says of an address: its line, and those of the calls that were inlined to get there. */
#ifndef SYSTEM_INLINES_H
#define SYSTEM_INLINES_H

#include <elfutils/libdwfl.h>
#include <glib.h>
#include <stdbool.h>

struct inline_step {
	const char *function, *file;	/* either may be NULL */
	int line;
	bool in_kernel_header;
};

GArray *inline_steps(Dwfl_Module *module, Dwarf_Addr address);

#endif /* SYSTEM_INLINES_H */
