/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_BAD_RELEASES_H
#define _SDEPOT_BAD_RELEASES_H

#include "../depot/depot.h"

struct sdepot_bad_releases *sdepot_bad_releases_create(struct sdepot *depot,
						       struct sdepot_budget *budget);
void sdepot_bad_releases_note_good(struct sdepot_bad_releases *all, const void *addr,
				   sdepot_id_t recorded, sdepot_id_t released);
void sdepot_bad_releases_add(struct sdepot_bad_releases *all, const void *addr, sdepot_id_t here);
unsigned long sdepot_bad_releases_count(const struct sdepot_bad_releases *all);
void sdepot_bad_releases_flush(struct sdepot_bad_releases *all);

#endif /* _SDEPOT_BAD_RELEASES_H */
