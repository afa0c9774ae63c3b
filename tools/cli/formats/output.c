// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/messages.h"
#include "formats/output.h"

struct output {
	const char *name;	/* for messages */
	char *path, *temporary;	/* NULL for a device or a pipe */
	int fd;
	gzFile stream;
};

/* The temporary file to delete at exit. A run writes at most one file. */
static const char *unfinished;

static void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

static void __noreturn cannot_write(const struct output *out)
{
	fail("cannot write %s: %s", out->name, strerror(errno));
}

static int open_beside(struct output *out, const struct stat *old)
{
	int fd;

	/* Replace what a symbolic link leads to, and not the link. */
	out->path = realpath(out->name, NULL) ?: g_strdup(out->name);
	out->temporary = g_strconcat(out->path, ".XXXXXX", NULL);
	fd = g_mkstemp_full(out->temporary, O_WRONLY | O_CLOEXEC, old ? old->st_mode & 0777 : 0666);
	if (fd >= 0) {
		unfinished = out->temporary;
		atexit(remove_unfinished);
	}
	return fd;
}

static struct output *start(struct output *out, bool compress)
{
	out->stream = gzdopen(out->fd, compress ? "wb1" : "wbT");
	if (!out->stream)
		cannot_write(out);
	gzbuffer(out->stream, 1 << 16);
	return out;
}

/* @fd is a copy of standard output, and is closed with the result. */
struct output *output_to(int fd)
{
	return start(g_memdup2(&(struct output){ "to standard output", .fd = fd }, sizeof(struct output)), false);
}

/* "-" is standard output. */
struct output *output_open(const char *path, bool compress)
{
	struct output *out = g_new0(struct output, 1);
	struct stat old;
	bool exists = !stat(path, &old);

	out->name = path;
	if (!strcmp(path, "-")) {
		out->name = "to standard output";
		out->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (exists && !S_ISREG(old.st_mode)) {
		out->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		out->fd = open_beside(out, exists ? &old : NULL);
	}
	return start(out, compress);
}

void output_write(struct output *out, const void *bytes, size_t len)
{
	if (len && !gzwrite(out->stream, bytes, len))
		cannot_write(out);
}

void output_close(struct output *out)
{
	if (gzflush(out->stream, Z_FINISH) || (out->path && fsync(out->fd)) ||
	    gzclose(out->stream) || (out->path && rename(out->temporary, out->path)))
		cannot_write(out);
	if (out->path)
		unfinished = NULL;
}
