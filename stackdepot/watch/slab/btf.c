// SPDX-License-Identifier: GPL-2.0
/* The offsets of private members and variables, from the kernel's BTF. Modules can reach it only as a file. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/slab.h>
#include <uapi/linux/btf.h>

#include "btf.h"

#define BTF_FILE "/sys/kernel/btf/vmlinux"

static int read_fully(struct file *file, void *into, size_t size)
{
	loff_t pos = 0;

	while (pos < size)
		if (kernel_read(file, into + pos, size - pos, &pos) <= 0)
			return -EIO;
	return 0;
}

/* The bytes that follow @type before the next one, or -1 for a kind that is newer than we are. */
static long trailer_size(const struct btf_type *type)
{
	static const struct { u8 once, each; } sizes[] = {
		[BTF_KIND_INT]		= { sizeof(u32) },
		[BTF_KIND_ARRAY]	= { sizeof(struct btf_array) },
		[BTF_KIND_STRUCT]	= { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION]	= { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM]		= { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO]	= { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR]		= { sizeof(struct btf_var) },
		[BTF_KIND_DATASEC]	= { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG]	= { sizeof(struct btf_decl_tag) },
		[BTF_KIND_ENUM64]	= { 0, sizeof(struct btf_enum64) },
	};
	u32 kind = BTF_INFO_KIND(type->info);

	if (kind >= ARRAY_SIZE(sizes))
		return -1;
	return sizes[kind].once + sizes[kind].each * (long)BTF_INFO_VLEN(type->info);
}

static bool is_named(const struct btf_header *btf, u32 name_off, const char *name)
{
	return name_off < btf->str_len &&
	       !strcmp((const char *)btf + btf->hdr_len + btf->str_off + name_off, name);
}

/* The type after @type, or NULL. */
static const struct btf_type *next_type(const struct btf_header *btf, const struct btf_type *type)
{
	const void *start = (const void *)btf + btf->hdr_len + btf->type_off, *end = start + btf->type_len;

	type = type ? (const void *)(type + 1) + trailer_size(type) : start;
	if ((const void *)(type + 1) > end || trailer_size(type) < 0 ||
	    (const void *)(type + 1) + trailer_size(type) > end)
		return NULL;
	return type;
}

static void find_member(const struct btf_header *btf, const struct btf_type *type,
			const struct btf_query *query)
{
	const struct btf_member *member = (const void *)(type + 1);
	u32 i;

	if (!is_named(btf, type->name_off, query->structure))
		return;
	for (i = 0; i < BTF_INFO_VLEN(type->info); i++, member++)
		if (is_named(btf, member->name_off, query->member))
			*query->offset = BTF_MEMBER_BIT_OFFSET(member->offset) / BITS_PER_BYTE;
}

/* A section comes after its variables, and knows each by its number among the types. */
static void find_variable(const struct btf_header *btf, const struct btf_type *type, u32 number,
			  const struct btf_query *query)
{
	const struct btf_var_secinfo *place;
	u32 i;

	if (!is_named(btf, type->name_off, query->member))
		return;
	while ((type = next_type(btf, type))) {
		if (BTF_INFO_KIND(type->info) != BTF_KIND_DATASEC ||
		    !is_named(btf, type->name_off, ".data..percpu"))
			continue;
		for (i = 0, place = (const void *)(type + 1); i < BTF_INFO_VLEN(type->info); i++, place++)
			if (place->type == number)
				*query->offset = place->offset;
	}
}

static void search(const struct btf_header *btf, const struct btf_query *queries, size_t nr)
{
	const struct btf_type *type = NULL;
	const struct btf_query *query;
	u32 number, kind;

	for (number = 1; (type = next_type(btf, type)); number++) {
		kind = BTF_INFO_KIND(type->info);
		if (kind != BTF_KIND_STRUCT && kind != BTF_KIND_VAR)
			continue;
		for (query = queries; query < queries + nr; query++)
			if (kind == BTF_KIND_STRUCT && query->structure)
				find_member(btf, type, query);
			else if (kind == BTF_KIND_VAR && !query->structure)
				find_variable(btf, type, number, query);
	}
}

/* Members of an anonymous union or struct are not found, and without BTF nothing is. */
void btf_find_offsets(const struct btf_query *queries, size_t nr)
{
	struct file *file = filp_open(BTF_FILE, O_RDONLY, 0);
	struct btf_header header, *btf = NULL;
	u64 size = 0;
	size_t i;

	for (i = 0; i < nr; i++)
		*queries[i].offset = -1;
	if (IS_ERR(file))
		return;
	if (!read_fully(file, &header, sizeof(header)) && header.magic == BTF_MAGIC)
		size = header.hdr_len + max((u64)header.type_off + header.type_len,
					    (u64)header.str_off + header.str_len);
	/* The byte after it ends the last string, whatever the file says. */
	if (size >= sizeof(header) && size < INT_MAX)
		btf = kvzalloc(size + 1, GFP_KERNEL);
	if (btf && !read_fully(file, btf, size) && !memcmp(btf, &header, sizeof(header)))
		search(btf, queries, nr);
	kvfree(btf);
	fput(file);
}
