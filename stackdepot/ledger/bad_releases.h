/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_COMPLAINTS_H
#define _SDEPOT_COMPLAINTS_H

#include "../depot/depot.h"

struct sdepot_complaints *sdepot_complaints_create(struct sdepot *depot,
						   struct sdepot_budget *budget);
void sdepot_complaints_remember(struct sdepot_complaints *all, const void *addr,
				sdepot_id_t recorded, sdepot_id_t released);
void sdepot_complain(struct sdepot_complaints *all, const void *addr, sdepot_id_t here);
unsigned long sdepot_complaints_count(const struct sdepot_complaints *all);
void sdepot_complaints_flush(struct sdepot_complaints *all);

#endif /* _SDEPOT_COMPLAINTS_H */
