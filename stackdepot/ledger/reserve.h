/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_LEDGER_RESERVE_H
#define _SDEPOT_LEDGER_RESERVE_H

#include "ledger.h"

void sdepot_ledger_reserve_init(struct sdepot_ledger *ledger);
void sdepot_ledger_reserve_stop(struct sdepot_ledger *ledger);
void sdepot_ledger_refill(struct sdepot_ledger *ledger, gfp_t gfp);

#endif /* _SDEPOT_LEDGER_RESERVE_H */
