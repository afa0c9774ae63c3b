/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the kernel has warned or oopsed since health_start(). Before that call, it has not. */
#ifndef SYSTEM_HEALTH_H
#define SYSTEM_HEALTH_H

#include "system/incidents.h"

void health_start(void);
void health_listen(void (*take)(const struct kmsg_line *line));
void health_wait(int fd, int timeout_ms);
bool kernel_warned(void);
bool kernel_oopsed(void);
const struct incidents *health_collect(void);

#endif /* SYSTEM_HEALTH_H */
