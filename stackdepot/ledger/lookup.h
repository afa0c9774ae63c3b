/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_LEDGER_LOOKUP_H
#define _SDEPOT_LEDGER_LOOKUP_H

#include "../front/registry.h"
#include "ledger.h"

/* Find a ledger by the name that a user typed, or return NULL. Needs the registry's lock. */
static inline struct sdepot_ledger *sdepot_ledger_find(const char *typed)
{
	struct sdepot *depot = sdepot_registry_find(typed);
	struct sdepot_owner *owner = depot ? sdepot_owner_of(depot) : NULL;

	return owner ? sdepot_owner_to_ledger(owner) : NULL;
}

#endif /* _SDEPOT_LEDGER_LOOKUP_H */
