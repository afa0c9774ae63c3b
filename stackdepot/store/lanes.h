/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What inserts use up, free slots and room for records, is divided into lanes. Each CPU
 * starts in a lane of its own, so that CPUs write different cache lines. A lane belongs to
 * nobody: a CPU whose lane is empty goes on to the others, so none of the reserve is stranded.
 */
#ifndef _SDEPOT_LANES_H
#define _SDEPOT_LANES_H

#include <linux/cpumask.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/smp.h>

#define SDEPOT_MAX_LANES 8

/* A power of two. */
static inline u32 sdepot_nr_lanes(void)
{
	return min_t(u32, roundup_pow_of_two(nr_cpu_ids), SDEPOT_MAX_LANES);
}

/* The lane for this CPU's try number @i. Two CPUs that are on the same try stay apart. */
static __always_inline u32 sdepot_lane(u32 i, u32 nr_lanes)
{
	return (raw_smp_processor_id() ^ i) & (nr_lanes - 1);
}

#endif /* _SDEPOT_LANES_H */
