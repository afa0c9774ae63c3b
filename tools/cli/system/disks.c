// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "system/disks.h"

#define BLOCK "/sys/class/block"

static GStrv lines_of(const char *path)
{
	g_autofree char *text = NULL;

	return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", 0);
}

/* @number is "MAJOR:MINOR". */
static bool is_node_of(const char *path, const char *number)
{
	g_autofree char *its = NULL;
	struct stat node;

	if (*path != '/' || stat(path, &node) || !S_ISBLK(node.st_mode))
		return false;
	its = g_strdup_printf("%u:%u", major(node.st_rdev), minor(node.st_rdev));
	return !strcmp(its, number);
}

/* Some file systems, such as btrfs, have a number of their own, so the source counts too. */
static char *mount_point_of(const char *number)
{
	g_auto(GStrv) mounts = lines_of("/proc/self/mountinfo");

	for (char **mount = mounts; *mount; mount++) {
		g_auto(GStrv) field = g_strsplit(*mount, " ", 0);
		unsigned int nr = g_strv_length(field);

		if (nr > 6 && (!strcmp(field[2], number) || is_node_of(field[nr - 2], number)))
			return g_strcompress(field[4]);
	}
	return NULL;
}

static bool is_swap(const char *number)
{
	g_auto(GStrv) areas = lines_of("/proc/swaps");

	for (char **area = areas; *area; area++)
		if (is_node_of(g_strdelimit(*area, " \t", '\0'), number))
			return true;
	return false;
}

/* This sees what no list of ours shows, such as a mount in another namespace. */
static bool is_claimed(const char *name)
{
	g_autofree char *node = g_strdelimit(g_strconcat("/dev/", name, NULL), "!", '/');
	int fd = open(node, O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return errno == EBUSY;
	close(fd);
	return false;
}

static char *use_under(const char *folder, bool claims);

/* With @claims, any exclusive user will do. That is asked second, since it says less. */
static char *use_of(const char *name, bool claims)
{
	g_autofree char *file = g_strdup_printf(BLOCK "/%s/dev", name);
	g_autofree char *holders = g_strdup_printf(BLOCK "/%s/holders", name);
	g_autoptr(GDir) dir = g_dir_open(holders, 0, NULL);
	g_auto(GStrv) number = lines_of(file);
	g_autofree char *where = *number ? mount_point_of(*number) : NULL;
	unsigned int subsystem, namespace;
	const char *holder;

	if (where)
		return g_strdup_printf("%s is mounted on %s", name, where);
	if (*number && is_swap(*number))
		return g_strdup_printf("%s is used for swap", name);
	while (dir && (holder = g_dir_read_name(dir))) {
		g_autofree char *folder = g_build_filename(holders, holder, NULL);
		g_autofree char *use = use_under(folder, claims);

		if (use || claims)
			return g_strdup_printf("%s is a part of %s%s%s", name, holder,
					       use ? ", and " : "", use ?: "");
	}
	/* With NVMe multipath, a controller has a hidden disk, and the one in use lies elsewhere. */
	if (sscanf(name, "nvme%uc%*un%u", &subsystem, &namespace) == 2) {
		g_autofree char *head = g_strdup_printf(BLOCK "/nvme%un%u", subsystem, namespace);

		return use_under(head, claims);
	}
	return claims && is_claimed(name) ? g_strdup_printf("%s is in exclusive use", name) : NULL;
}

/* Of the disks and partitions at or beneath @folder in sysfs. */
static char *use_under(const char *folder, bool claims)
{
	g_autoptr(GDir) dir = g_dir_open(BLOCK, 0, NULL);
	g_autofree char *top = realpath(folder, NULL);
	const char *name;
	char *use = NULL;

	while (top && dir && !use && (name = g_dir_read_name(dir))) {
		g_autofree char *link = g_build_filename(BLOCK, name, NULL);
		g_autofree char *path = realpath(link, NULL);

		if (path && g_str_has_prefix(path, top) && strchr("/", path[strlen(top)]))
			use = use_of(name, claims);
	}
	return use;
}

/* Say how some disk behind the sysfs folder @device is in use, or return NULL if none is. */
char *disk_in_use(const char *device)
{
	return use_under(device, false) ?: use_under(device, true);
}
