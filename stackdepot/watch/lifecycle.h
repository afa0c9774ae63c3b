/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping watches. The caller serializes these calls, and does not hold watch_lock. */
#ifndef _SDEPOT_WATCH_LIFECYCLE_H
#define _SDEPOT_WATCH_LIFECYCLE_H

#include "calls.h"
#include "watch.h"

struct watch *watch_find(const char *name, bool exactly);
struct watch *watch_next(struct watch *after);
int watch_start(const struct watch_request *request, struct sdepot_ledger_config config);
int watch_scan(struct watch *watch, enum watch_scope scope);
int watch_fail(struct watch *watch, struct fail_request request);
int watch_stop(struct watch *watch);
void watch_destroy(struct watch *watch);
int lifecycle_init(void);
void lifecycle_exit(void);

#define for_each_watch(watch) for ((watch) = NULL; ((watch) = watch_next(watch));)

#endif /* _SDEPOT_WATCH_LIFECYCLE_H */
