/* SPDX-License-Identifier: GPL-2.0 */
/*
 * sdepot: hand it a stack, get a 32-bit id. Documentation/api.rst says what
 * may be called where.
 */
#ifndef _SDEPOT_DEPOT_H
#define _SDEPOT_DEPOT_H

#include <linux/gfp.h>
#include <linux/limits.h>
#include <linux/types.h>

struct device;
struct pt_regs;
struct sdepot;

/**
 * typedef sdepot_id_t - Names one stack in one depot. 0 means no stack.
 */
typedef u32 sdepot_id_t;

#define SDEPOT_MAX_FRAMES	255
#define SDEPOT_MAX_NAME		63
#define SDEPOT_MAX_TEXT		(192 << 10)	/* holds the text of any stack */
#define SDEPOT_FOR_GOOD		INT_MAX		/* from sdepot_uses(): the stack is pinned */
#define SDEPOT_MIN_BYTES	(64UL << 10)
#define SDEPOT_DEFAULT_BYTES	(64UL << 20)
#define SDEPOT_MAX_BYTES	(sizeof(long) == 8 ? 4ULL << 30 : 1ULL << 30)

/**
 * struct sdepot_config - How to make a depot. A field of 0 takes its default.
 * @max_bytes: The most memory that the depot may hold, from %SDEPOT_MIN_BYTES
 *	(64 KiB) to %SDEPOT_MAX_BYTES (4 GiB; 1 GiB on a 32-bit kernel). The
 *	default is 64 MiB. An eighth is held back, for the names of unloaded code
 *	and for moving records.
 */
struct sdepot_config {
	size_t max_bytes;
};

/**
 * struct sdepot_stats - What a depot holds, and every way that it has degraded.
 * @stacks: Stacks held.
 * @bytes: All the memory that the depot holds, used or in reserve.
 * @max_bytes: The budget for @bytes.
 * @dropped: Saves and captures that returned 0 for want of room.
 * @truncated: Saves and captures that were cut to %SDEPOT_MAX_FRAMES.
 * @duplicates: Stacks stored without their bucket's lock, as by an NMI that
 *	interrupted its holder. Their ids are valid, but an equal stack may have
 *	another.
 * @refills: Times that the depot took more memory after its creation.
 * @unloaded: Stacks whose code was unloaded while they were stored.
 * @names_lost: Frames in unloaded code whose names did not fit the budget.
 * @unused: Stacks with no references, which are evicted when room is needed.
 * @reclaimed: Stacks that have been evicted.
 * @saturated: Stacks that are pinned because their reference count reached its limit.
 * @extra_puts: Puts that found no reference to drop.
 */
struct sdepot_stats {
	u64 stacks;
	u64 bytes;
	u64 max_bytes;
	u64 dropped;
	u64 truncated;
	u64 duplicates;
	u64 refills;
	u64 unloaded;
	u64 names_lost;
	u64 unused;
	u64 reclaimed;
	u64 saturated;
	u64 extra_puts;
};

/**
 * struct sdepot_iter - A walk over a depot. It holds no lock, so it may be abandoned.
 */
struct sdepot_iter {
	/* private: */
	struct sdepot *depot;
	u32 next;
	u32 end;
};

struct sdepot *sdepot_create(const char *name, const struct sdepot_config *config);
struct sdepot *devm_sdepot_create(struct device *dev, const char *name,
				  const struct sdepot_config *config);
void sdepot_destroy(struct sdepot *depot);

sdepot_id_t sdepot_save(struct sdepot *depot, const unsigned long *frames, unsigned int nr,
			gfp_t gfp);
sdepot_id_t sdepot_capture(struct sdepot *depot, unsigned int skip, gfp_t gfp);
sdepot_id_t sdepot_capture_interrupted(struct sdepot *depot, struct pt_regs *regs);

sdepot_id_t sdepot_get(struct sdepot *depot, const unsigned long *frames, unsigned int nr,
		       gfp_t gfp);
sdepot_id_t sdepot_capture_get(struct sdepot *depot, unsigned int skip, gfp_t gfp);
int sdepot_hold(struct sdepot *depot, sdepot_id_t id);
void sdepot_put(struct sdepot *depot, sdepot_id_t id);
int sdepot_uses(struct sdepot *depot, sdepot_id_t id);
size_t sdepot_pack(struct sdepot *depot);

int sdepot_fetch(struct sdepot *depot, sdepot_id_t id, unsigned long *frames, unsigned int max);
int sdepot_print(struct sdepot *depot, sdepot_id_t id);
int sdepot_snprint(struct sdepot *depot, sdepot_id_t id, char *buf, size_t size);
int sdepot_read_stats(struct sdepot *depot, struct sdepot_stats *stats);

void sdepot_iter_start(struct sdepot_iter *iter, struct sdepot *depot);
sdepot_id_t sdepot_iter_next(struct sdepot_iter *iter);

/**
 * sdepot_for_each() - Visit every stack that was stored before the loop began.
 * @id: The &sdepot_id_t to set.
 * @iter: A pointer to a &struct sdepot_iter.
 * @depot: The depot. Saves may go on; their stacks may or may not be visited.
 *
 * Context: Any. The body may sleep.
 */
#define sdepot_for_each(id, iter, depot) \
	for (sdepot_iter_start(iter, depot); ((id) = sdepot_iter_next(iter));)

#endif /* _SDEPOT_DEPOT_H */
