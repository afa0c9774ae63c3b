// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "common/frames.h"
#include "system/elf_files.h"

static char *hex(const unsigned char *bytes, size_t len)
{
	GString *text = g_string_new(NULL);

	while (len--)
		g_string_append_printf(text, "%02x", *bytes++);
	return g_string_free(text, false);
}

char *running_build_id(const char *module)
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

/* Return a file in memory with what @fd unpacks to, or -1. */
static int unpack_zstd(int fd)
{
	g_autoptr(GMappedFile) packed = g_mapped_file_new_from_fd(fd, false, NULL);
	g_autofree char *buffer = g_malloc(ZSTD_DStreamOutSize());
	int plain = memfd_create("module", MFD_CLOEXEC);
	ZSTD_DStream *stream = ZSTD_createDStream();
	bool good = packed && stream, more = true;
	ZSTD_inBuffer in = {};

	if (good)
		in = (ZSTD_inBuffer){ g_mapped_file_get_contents(packed), g_mapped_file_get_length(packed) };
	while (good && more) {
		ZSTD_outBuffer out = { buffer, ZSTD_DStreamOutSize() };

		good = !ZSTD_isError(ZSTD_decompressStream(stream, &out, &in)) &&
		       write(plain, buffer, out.pos) == (ssize_t)out.pos;
		more = in.pos < in.size || out.pos == out.size;
	}
	ZSTD_freeDStream(stream);
	if (!good)
		close(plain);
	return good ? plain : -1;
}

/* libdw unpacks gzip and xz itself, but zstd only in some builds. */
static int open_for_libdw(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), plain;
	uint32_t magic;

	if (pread(fd, &magic, sizeof(magic), 0) != sizeof(magic) ||
	    GUINT32_FROM_LE(magic) != ZSTD_MAGICNUMBER)
		return fd;
	plain = unpack_zstd(fd);
	close(fd);
	return plain;
}

/* Return NULL if @path is NULL, or is not an ELF file that can be read. */
struct elf_file *elf_file_open(const char *path)
{
	struct elf_file file = { .fd = path ? open_for_libdw(path) : -1 };
	const void *id;
	ssize_t len;

	if (file.fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	file.elf = dwelf_elf_begin(file.fd);
	if (elf_kind(file.elf) != ELF_K_ELF) {
		elf_end(file.elf);
		close(file.fd);
		return NULL;
	}
	len = dwelf_elf_gnu_build_id(file.elf, &id);
	file.build_id = len > 0 ? hex(id, len) : NULL;
	file.path = g_strdup(path);
	return g_memdup2(&file, sizeof(file));
}

const char *section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	return (elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name)) ?: "";
}

bool has_debug_info(const struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    g_str_has_suffix(section_name(file->elf, &header), "debug_info"))
			return true;
	return false;
}
