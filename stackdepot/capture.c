// SPDX-License-Identifier: GPL-2.0
/* Unwinding and saving in one call. The frames are too many for the caller's stack. */
#include <linux/export.h>
#include <linux/percpu.h>

#include "capture.h"
#include "depot.h"
#include "unwind.h"

#define NR_LEVELS	4			/* task, softirq, hardirq, NMI */
#define NR_FRAMES	(SDEPOT_MAX_FRAMES + 1)	/* one more shows that there was a cut */

struct scratch {
	unsigned int level;	/* whatever interrupts us puts it back as it was */
	unsigned long frames[NR_LEVELS][NR_FRAMES];
};

static struct scratch __percpu *scratch;

/* Inlined, since the unwinder counts on one frame of ours. */
static __always_inline sdepot_id_t capture(struct sdepot *depot, unsigned int skip, gfp_t gfp,
					   bool counted)
{
	if (IS_ERR_OR_NULL(depot) || unlikely(skip > INT_MAX))
		return 0;

	for (;;) {
		struct scratch *mine;
		unsigned int level;
		s64 id = 0;

		rcu_read_lock_sched_notrace();
		mine = this_cpu_ptr(scratch);
		level = READ_ONCE(mine->level);
		if (likely(level < NR_LEVELS)) {
			unsigned long *frames = mine->frames[level];

			WRITE_ONCE(mine->level, level + 1);
			id = sdepot_try_save(depot, frames,
					     sdepot_unwind(frames, NR_FRAMES, skip, _RET_IP_), gfp,
					     counted);
			WRITE_ONCE(mine->level, level);
		} else {
			sdepot_count(depot, SDEPOT_DROPPED);
		}
		rcu_read_unlock_sched_notrace();

		if (likely(id != SDEPOT_REFILL_FIRST))
			return id;
		/* The frames do not outlast a sleep, but refills are rare: unwind again. */
		gfp = sdepot_reserve_refill(depot, gfp);
	}
}

/**
 * sdepot_capture() - Store the current stack.
 * @depot: The depot.
 * @skip: Frames to leave out. With 0, the first frame is in the caller.
 * @gfp: As for sdepot_save().
 *
 * The frames are those of stack_trace_save(). In a softirq, a hardirq or an NMI
 * they end at its entry, since what it interrupted would only make each stack
 * unique. They do go on through a page fault, to the code that faulted.
 *
 * Context: Any, NMI included, that @gfp is right for.
 * Return: As for sdepot_save().
 */
noinline sdepot_id_t sdepot_capture(struct sdepot *depot, unsigned int skip, gfp_t gfp)
{
	return capture(depot, skip, gfp, false);
}
EXPORT_SYMBOL_GPL(sdepot_capture);

/**
 * sdepot_capture_get() - Store the current stack, and take one use of it.
 * @depot: The depot.
 * @skip: As for sdepot_capture().
 * @gfp: As for sdepot_get().
 *
 * Context: Any, NMI included, that @gfp is right for.
 * Return: As for sdepot_save().
 */
noinline sdepot_id_t sdepot_capture_get(struct sdepot *depot, unsigned int skip, gfp_t gfp)
{
	return capture(depot, skip, gfp, true);
}
EXPORT_SYMBOL_GPL(sdepot_capture_get);

int sdepot_capture_init(void)
{
	scratch = alloc_percpu(struct scratch);
	return scratch ? 0 : -ENOMEM;
}

void sdepot_capture_exit(void)
{
	free_percpu(scratch);
}
