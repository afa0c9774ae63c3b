/* SPDX-License-Identifier: GPL-2.0 */
/* The calls and jumps in a module's file, at the addresses of its text map. */
#ifndef SYSTEM_BRANCHES_H
#define SYSTEM_BRANCHES_H

#include "system/text_map.h"

/* One that has a relocation. */
struct branch {
	uint64_t end;		/* the address after it, to which a call returns */
	bool is_jump;
	const char *callee;	/* a function of the kernel or of another module, or NULL */
	uint64_t target;	/* otherwise */
};

/* It is never freed. */
struct branches {
	const struct text_map *map;
	unsigned int machine;
	uint8_t *text;
	GArray *all;		/* of struct branch, by address */
};

struct branches *branches_read(const struct text_map *map);
const struct branch *branch_ending_at(const struct branches *branches, uint64_t end);
uint64_t inner_target(const struct branches *branches, uint64_t end, bool is_jump);
bool is_near_entry(const struct branches *branches, uint64_t address);
uint64_t function_end(const struct branches *branches, uint64_t entry);

#endif /* SYSTEM_BRANCHES_H */
