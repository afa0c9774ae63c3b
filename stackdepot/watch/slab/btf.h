/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_SLAB_BTF_H
#define _SDEPOT_WATCH_SLAB_BTF_H

#include <linux/types.h>

/* A member of one of the kernel's private structs or, with no @structure, a per-CPU variable. */
struct btf_query {
	const char *structure, *member;
	int *offset;	/* set in bytes, or to -1 if the kernel has none such */
};

void btf_find_offsets(const struct btf_query *queries, size_t nr);

#endif /* _SDEPOT_WATCH_SLAB_BTF_H */
