/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the disks behind a device are in use. */
#ifndef SYSTEM_DISKS_H
#define SYSTEM_DISKS_H

char *disk_in_use(const char *device);

#endif /* SYSTEM_DISKS_H */
