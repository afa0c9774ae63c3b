/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_FRONT_CREATE_H
#define _SDEPOT_FRONT_CREATE_H

#include <linux/types.h>

struct sdepot_config;

struct sdepot *sdepot_create_as(const char *name, const struct sdepot_config *config, bool is_ledgers);
int sdepot_check_budget(size_t max_bytes);
void sdepot_destroy_all(void);

#endif /* _SDEPOT_FRONT_CREATE_H */
