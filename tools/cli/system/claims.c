// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/messages.h"
#include "system/claims.h"

#define FOLDER "/run/sdepot"

static int lock_fd = -1;
static unsigned int lock_depth;

/* The files are never deleted, or two processes could lock different files of one name. */
static int open_file(const char *name, const char *ending)
{
	g_autofree char *escaped = g_uri_escape_string(name, NULL, false);
	g_autofree char *path = g_strconcat(FOLDER "/", escaped, ending, NULL);
	int fd = g_mkdir_with_parents(FOLDER, 0700) ?: open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		fail("cannot create %s: %m; mount a tmpfs on /run", path);
	return fd;
}

/*
 * Return false if a signal ended the wait. Calls may nest, since an exit handler can run while the
 * lock is held.
 */
bool claims_lock(void)
{
	if (lock_fd < 0)
		lock_fd = open_file("lock", "");
	if (flock(lock_fd, LOCK_EX) && errno == EINTR)
		return false;
	lock_depth++;
	return true;
}

void claims_unlock(void)
{
	if (!--lock_depth)
		flock(lock_fd, LOCK_UN);
}

/* Return NULL if another process has a claim that conflicts. */
struct claim *claim_take(const char *module, bool exclusive)
{
	struct claim claim = { g_strdup(module), open_file(module, ".claim") };
	bool is_first = claim_is_last(&claim);

	/* A process that was killed may have left the module marked as temporary. */
	if (is_first)
		claim_set_temporary(&claim, false);
	if (exclusive ? is_first : !flock(claim.fd, LOCK_SH | LOCK_NB))
		return g_memdup2(&claim, sizeof(claim));
	close(claim.fd);
	g_free(claim.module);
	return NULL;
}

/* This makes the claim exclusive, or else gives it up. */
bool claim_is_last(const struct claim *claim)
{
	return !flock(claim->fd, LOCK_EX | LOCK_NB);
}

void claim_release(struct claim *claim)
{
	close(claim->fd);
	g_free(claim->module);
	g_free(claim);
}

/* The file's length is the flag. */
void claim_set_temporary(const struct claim *claim, bool temporary)
{
	if (ftruncate(claim->fd, temporary))
		complain("cannot write to " FOLDER ": %m");
}

bool claim_is_temporary(const struct claim *claim)
{
	return lseek(claim->fd, 0, SEEK_END) > 0;
}
