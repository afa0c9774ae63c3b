// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/frames.h"
#include "common/messages.h"
#include "common/signals.h"
#include "system/debug_info.h"

static const char *fetching;

static int show_progress(void *client, long done, long total)
{
	if (total > 1 << 20)
		progress("fetching the debug info of %s: %ld of %ld MiB", fetching, done >> 20, total >> 20);
	return caught_signal;
}

/*
 * Return the path of a copy in debuginfod's cache, or NULL. As libdw does, we load the library
 * only when it is wanted. libdw's own query could be neither shown nor interrupted.
 */
static char *ask_debuginfod(const char *module, const char *build_id)
{
	int (*find)(void *client, const char *build_id, int len, char **path);
	void (*set_progress)(void *client, int (*fn)(void *client, long done, long total));
	g_autofree char *urls = g_strdup(getenv("DEBUGINFOD_URLS") ?: "");
	static void *library, *client;
	static bool gave_up;
	void *(*begin)(void);
	char *path = NULL;
	int fd;

	if (!*g_strstrip(urls) || gave_up || caught_signal)
		return NULL;
	library = library ?: dlopen("libdebuginfod.so.1", RTLD_NOW);
	begin = library ? dlsym(library, "debuginfod_begin") : NULL;
	client = client ?: begin ? begin() : NULL;
	if (!client) {
		complain("DEBUGINFOD_URLS is set, but libdebuginfod.so.1 is missing; install it for more source lines");
		gave_up = true;
		return NULL;
	}
	set_progress = dlsym(library, "debuginfod_set_progressfn");
	find = dlsym(library, "debuginfod_find_debuginfo");
	fetching = module;
	complain("asking debuginfod for the debug info of %s", module);
	set_progress(client, show_progress);
	fd = find(client, build_id, 0, &path);
	progress("%s", "");
	/* A server that is down would make us wait once for each module. */
	gave_up = fd < 0 && fd != -ENOENT;
	if (gave_up && !caught_signal)
		complain("debuginfod failed: %s; going on without it", strerror(-fd));
	if (fd >= 0)
		close(fd);
	return fd < 0 ? NULL : path;
}

#define ADD(paths, ...) g_ptr_array_add(paths, g_strdup_printf(__VA_ARGS__))

static void add_kernel_paths(GPtrArray *paths, const char *root)
{
	struct utsname system;

	uname(&system);
	ADD(paths, "%s/boot/vmlinux-%s", root, system.release);
	ADD(paths, "%s/lib/modules/%s/vmlinux", root, system.release);
	ADD(paths, "/lib/modules/%s/build/vmlinux", system.release);
	ADD(paths, "/boot/vmlinux-%s", system.release);
}

/* A debug package has a module under its installed path, but never compressed. */
static void add_module_paths(GPtrArray *paths, const char *root, const char *path)
{
	const char *installed = g_strrstr(path, "/lib/modules/"), *ending = g_strrstr(path, ".ko");

	if (!installed || !ending || ending < installed)
		return;
	ADD(paths, "%s%.*s.ko", root, (int)(ending - installed), installed);
	ADD(paths, "%s%.*s.ko.debug", root, (int)(ending - installed), installed);
	ADD(paths, "%s/usr%.*s.ko.debug", root, (int)(ending - installed), installed);
}

static void add_linked_paths(GPtrArray *paths, const struct elf_file *code)
{
	g_autofree char *folder = g_path_get_dirname(code->path);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(code->elf, &checksum);

	if (!link)
		return;
	ADD(paths, "%s/%s", folder, link);
	ADD(paths, "%s/.debug/%s", folder, link);
}

static struct elf_file *open_if_it_fits(const char *path, const char *build_id)
{
	struct elf_file *file = elf_file_open(path);

	return file && !g_strcmp0(file->build_id, build_id) && has_debug_info(file) ? file : NULL;
}

/* Either of @code, the module's own file, and @build_id may be NULL. So may the result. */
struct elf_file *debug_info_find(const char *module, struct elf_file *code, const char *build_id)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *root = getenv("SDEPOT_DEBUG_DIR") ?: "/usr/lib/debug";
	g_autofree char *fetched = NULL;
	struct elf_file *file = NULL;

	if (code && has_debug_info(code))
		return code;
	if (code)
		add_linked_paths(paths, code);
	if (build_id && *build_id) {
		ADD(paths, "%s/.build-id/%.2s/%s.debug", root, build_id, build_id + 2);
		if (!strcmp(module, VMLINUX))
			add_kernel_paths(paths, root);
		else if (code)
			add_module_paths(paths, root, code->path);
	}
	for (unsigned int i = 0; i < paths->len && !file; i++)
		file = open_if_it_fits(paths->pdata[i], build_id);
	if (file || !build_id)
		return file;
	fetched = ask_debuginfod(module, build_id);
	return open_if_it_fits(fetched, build_id);
}
