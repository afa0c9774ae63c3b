// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/messages.h"
#include "common/text.h"
#include "system/journal.h"

#define MAGIC "sdepot journal 1 "

static const char *journal_path;
static int journal = -1;

/* It is on the disk when this returns. With no journal, this does nothing. */
static __printf(1, 2) void append(const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;
	ssize_t len;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	len = strlen(line);
	if (journal >= 0 && (write(journal, line, len) != len || fsync(journal))) {
		journal = -1;
		fail("cannot write to %s: %m", journal_path);
	}
}

static struct journal_entry *entry_for(GPtrArray *entries, const char *site)
{
	struct journal_entry *entry;

	for (unsigned int i = entries->len; i--;) {
		entry = entries->pdata[i];
		if (!strcmp(entry->site, site))
			return entry;
	}
	entry = g_new0(struct journal_entry, 1);
	entry->site = printable(site);
	g_ptr_array_add(entries, entry);
	return entry;
}

static void parse(GPtrArray *entries, char *text, const char *digest)
{
	struct journal_entry *entry = NULL;
	bool same_run = false;

	while (text) {
		char *rest = strsep(&text, "\n");
		const char *verb = strsep(&rest, " "), *word = strsep(&rest, " ");

		if (!strcmp(verb, "run")) {
			same_run = !g_strcmp0(word, digest);
		} else if (!strcmp(verb, "begin") && rest) {
			entry = entry_for(entries, word);
			*entry = (struct journal_entry){ entry->site, printable(rest),
							 .same_run = same_run };
		} else if (!strcmp(verb, "end") && rest && entry && !strcmp(entry->site, word)) {
			entry->result = printable(strsep(&rest, " "));
			entry->detail = rest ? printable(rest) : NULL;
		}
	}
}

/* A new file outlasts a crash only if its folder is on the disk too. */
static void sync_folder(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	int fd = open(folder, O_RDONLY | O_CLOEXEC);

	fsync(fd);
	close(fd);
}

/* Return the latest entry for each site. A journal of another @subject is refused. */
GPtrArray *journal_open(const char *path, const char *subject, const char *digest)
{
	g_autofree char *heading = g_strconcat(MAGIC, subject, "\n", NULL), *text = NULL;
	int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	GPtrArray *entries = g_ptr_array_new();
	struct stat file;
	size_t len;

	if (fd < 0 || fstat(fd, &file))
		fail("cannot open %s: %m", path);
	if (!S_ISREG(file.st_mode) || !g_file_get_contents(path, &text, &len, NULL) ||
	    (len && !g_str_has_prefix(text, MAGIC)))
		fail("%s is not a journal; name a new file", path);
	if (len && !g_str_has_prefix(text, heading))
		fail("%s is the journal of another driver or another build; remove it, or name a new file",
		     path);
	if (flock(fd, LOCK_EX | LOCK_NB))
		fail("another sdepot is using %s", path);
	/* A crash may have cut the last line short. */
	if (len) {
		strrchr(text, '\n')[1] = '\0';
		if (ftruncate(fd, strlen(text)))
			fail("cannot write to %s: %m", path);
	}
	journal_path = path;
	journal = fd;
	append("%srun %s\n", len ? "" : heading, digest);
	sync_folder(path);
	parse(entries, text, digest);
	return entries;
}

void journal_begin(const char *site, const char *what)
{
	append("begin %s %s\n", site, what);
}

/* @detail may be NULL. */
void journal_end(const char *site, const char *result, const char *detail)
{
	append("end %s %s%s%s\n", site, result, detail ? " " : "", detail ?: "");
}
