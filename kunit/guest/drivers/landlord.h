/* SPDX-License-Identifier: GPL-2.0 */
/* What landlord.ko, a small subsystem, offers to its driver tenant.ko. */
#ifndef _SDEPOT_TEST_LANDLORD_H
#define _SDEPOT_TEST_LANDLORD_H

#include <linux/idr.h>
#include <linux/mempool.h>

#define LANDLORD_RESERVE	4
#define LANDLORD_FIRST_ID	5000	/* so high that the IDA must allocate for it */

struct lease {
	char *terms;
};

extern struct ida landlord_ids;
extern mempool_t landlord_pool;
extern bool landlord_is_short;		/* of memory: the pool has only its reserve */
extern struct lease *landlord_lease;	/* the tenant's, which must take it back */

int landlord_register(int (*take_id)(void));
void landlord_unregister(void);

#endif /* _SDEPOT_TEST_LANDLORD_H */
