/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_LEDGER_OBSERVER_H
#define _SDEPOT_LEDGER_OBSERVER_H

#include "ledger.h"

void sdepot_ledger_drop_observer(struct sdepot_ledger *ledger);

#endif /* _SDEPOT_LEDGER_OBSERVER_H */
