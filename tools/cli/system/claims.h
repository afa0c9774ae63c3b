/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Claims keep one sdepot process from unloading a module that another needs. A claim is a flock()
 * on a file named after the module, so it ends with its process. The driver under test is claimed
 * exclusively, and every other module is shared.
 *
 * A module is temporary if one of its claimants loaded it. The last claimant then unloads it.
 *
 * Hold claims_lock() from a claim until the module is loaded, and from claim_is_last() until it
 * is unloaded and the claim released.
 */
#ifndef SYSTEM_CLAIMS_H
#define SYSTEM_CLAIMS_H

#include <stdbool.h>

struct claim {
	char *module;
	int fd;
};

bool claims_lock(void);
void claims_unlock(void);
struct claim *claim_take(const char *module, bool exclusive);
bool claim_is_last(const struct claim *claim);
void claim_release(struct claim *claim);
void claim_set_temporary(const struct claim *claim, bool temporary);
bool claim_is_temporary(const struct claim *claim);

#endif /* SYSTEM_CLAIMS_H */
