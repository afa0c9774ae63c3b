/* SPDX-License-Identifier: GPL-2.0 */
/* Reading and writing the kernel's log. */
#ifndef SYSTEM_KMSG_H
#define SYSTEM_KMSG_H

#include <stdbool.h>
#include <stdint.h>

struct kmsg_line {
	uint64_t time_us;
	int level;
	const char *text;	/* with control characters escaped by the kernel */
};

int kmsg_open(void);
bool kmsg_parse(char *raw, struct kmsg_line *line);
bool kmsg_read(int log, void (*take)(const struct kmsg_line *line));
char *kmsg_without_addresses(const char *text);
char *kmsg_explain(int log, const char *module, int err);
char *kmsg_find(const char *prefix);
bool kmsg_has(int log, const char *pattern);
void kmsg_announce(const char *text);

#endif /* SYSTEM_KMSG_H */
