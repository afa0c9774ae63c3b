/* SPDX-License-Identifier: GPL-2.0 */
/* A ledger of what a driver holds, by the stack that took it. See Documentation/ledger.rst. */
#ifndef _SDEPOT_LEDGER_H
#define _SDEPOT_LEDGER_H

#include <sdepot/depot.h>

struct sdepot_ledger;
struct sdepot_tracker;

#define SDEPOT_DEFAULT_RESERVE 16384

/**
 * typedef sdepot_ref_t - Names one holder of a reference in a ledger. 0 is none.
 */
typedef ulong sdepot_ref_t;

/**
 * struct sdepot_ledger_config - How to make a ledger. A field of 0 takes its default.
 * @depot: For the depot that holds its stacks.
 * @max_bytes: The budget for its entries, which take 32 bytes each, in the same range
 *	as a depot's. The default is 64 MiB.
 * @reserve: Entries kept ready for callers that cannot wait. The default is 16,384.
 * @tracker: Only for those who record on a driver's behalf; see <sdepot/tracker.h>.
 */
struct sdepot_ledger_config {
	struct sdepot_config depot;
	size_t max_bytes;
	unsigned int reserve;
	const struct sdepot_tracker *tracker;
};

/**
 * enum sdepot_class - Whose an allocation is. A driver's own entries are all direct.
 * @SDEPOT_DIRECT: The driver asked an allocator for it.
 * @SDEPOT_INDIRECT: A kernel interface allocated it on the driver's behalf.
 * @SDEPOT_CACHED: The kernel keeps it, and no call by the driver could release it.
 * @SDEPOT_NESTED: It is part of another allocation, and so is never shown.
 */
enum sdepot_class {
	SDEPOT_DIRECT,
	SDEPOT_INDIRECT,
	SDEPOT_CACHED,
	SDEPOT_NESTED,
};

/**
 * struct sdepot_amount - Some allocations.
 * @allocs: How many.
 * @bytes: Their sizes together.
 */
struct sdepot_amount {
	u64 allocs;
	u64 bytes;
};

/**
 * struct sdepot_ledger_stats - What a ledger holds, and what it could not.
 * @live: Not yet released, for each &enum sdepot_class that is shown.
 * @total: Ever recorded.
 * @unknown: Those of @live whose stack the depot had no room for.
 * @lost: Entries that the ledger had no room for.
 * @replaced: Entries added for an address that was still live, which means a missed release.
 * @bad_releases: Releases of an address that was not live.
 * @bytes: The memory that the ledger holds, apart from its depot.
 */
struct sdepot_ledger_stats {
	struct sdepot_amount live[SDEPOT_NESTED];
	struct sdepot_amount total;
	struct sdepot_amount unknown;
	u64 lost;
	u64 replaced;
	u64 bad_releases;
	u64 bytes;
};

struct sdepot_ledger *sdepot_ledger_create(const char *name,
					   const struct sdepot_ledger_config *config);
void sdepot_ledger_destroy(struct sdepot_ledger *ledger);
struct sdepot *sdepot_ledger_depot(struct sdepot_ledger *ledger);

void sdepot_record(struct sdepot_ledger *ledger, const void *addr, size_t size, gfp_t gfp);
void sdepot_release(struct sdepot_ledger *ledger, const void *addr);
sdepot_ref_t sdepot_ref_get(struct sdepot_ledger *ledger, gfp_t gfp);
void sdepot_ref_put(struct sdepot_ledger *ledger, sdepot_ref_t ref);

/* The barrier prevents a tail call, which would take the caller off its own stack. */
#define sdepot_record(...)	({ sdepot_record(__VA_ARGS__); barrier(); })
#define sdepot_release(...)	({ sdepot_release(__VA_ARGS__); barrier(); })
#define sdepot_ref_get(...)	({ sdepot_ref_t __got = sdepot_ref_get(__VA_ARGS__); barrier(); __got; })
#define sdepot_ref_put(...)	({ sdepot_ref_put(__VA_ARGS__); barrier(); })

void sdepot_ledger_mark(struct sdepot_ledger *ledger);
int sdepot_ledger_read_stats(struct sdepot_ledger *ledger, struct sdepot_ledger_stats *stats);

#endif /* _SDEPOT_LEDGER_H */
