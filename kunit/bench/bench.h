/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_BENCH_H
#define _SDEPOT_BENCH_H

#include <linux/ktime.h>
#include <linux/sched.h>

/* Lower @best to the cost of @body: nanoseconds, which under icount are instructions. */
#define measure(best, body) do {			\
	u64 __start;					\
							\
	cond_resched();					\
	__start = ktime_get_ns();			\
	body;						\
	(best) = min(best, ktime_get_ns() - __start);	\
} while (0)

/* A row of the table: each total over @nr, and their ratio. */
static inline void report(const char *what, u64 ours, u64 theirs, u64 nr)
{
	u64 a = ours * 10 / nr, b = theirs * 10 / nr, ratio = theirs * 100 / ours;

	pr_err("%-40s %8llu.%llu %8llu.%llu %5llu.%02llux\n", what, a / 10, a % 10, b / 10, b % 10,
	       ratio / 100, ratio % 100);
}

#endif /* _SDEPOT_BENCH_H */
