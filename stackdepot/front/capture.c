// SPDX-License-Identifier: GPL-2.0
/* Unwinding and saving in one call. The frames go in per-CPU buffers, to spare the stack. */
#include <linux/export.h>
#include <linux/percpu.h>
#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#include <sdepot/tracker.h>

#include "../depot/memo.h"
#include "../depot/reserve.h"
#include "../depot/save.h"
#include "../unwind/unwind.h"
#include "capture.h"

#define NR_LEVELS	4			/* task, softirq, hardirq, NMI */
#define HANDLER_FRAMES	32			/* room for the handler's own frames */

struct scratch {
	unsigned int level;	/* buffers in use; an interrupt restores it */
	unsigned long frames[NR_LEVELS][SDEPOT_STACK_ROOM + HANDLER_FRAMES];
};

static struct scratch __percpu *scratch;

/* Claim a buffer until leave(), or return NULL. Call leave() either way. */
static __always_inline unsigned long *enter(void)
{
	struct scratch *mine = this_cpu_ptr(scratch);
	unsigned int level = READ_ONCE(mine->level);

	lockdep_assert_once(!preemptible());
	WRITE_ONCE(mine->level, level + 1);
	barrier();
	return likely(level < NR_LEVELS) ? mine->frames[level] : NULL;
}

static __always_inline void leave(void)
{
	barrier();
	this_cpu_dec(scratch->level);
}

/* The same path with the same @skip gives the same frames, so its memo can stand for them. */
static __always_inline s64 save_unwound(struct sdepot *depot, const unsigned long *frames,
					struct sdepot_unwound stack, unsigned int skip, gfp_t gfp,
					bool counted)
{
	u64 *memo = skip < SDEPOT_MEMO_VARIANTS ? stack.memo : NULL;
	u32 key = sdepot_memo_key(depot, skip, counted);
	s64 id = likely(memo) ? sdepot_memo_get(depot, memo, key, counted) : 0;

	if (likely(id))
		return id;
	id = sdepot_try_save(depot, frames, stack.nr, gfp, counted);
	if (memo && id > 0)
		sdepot_memo_set(memo, key, id);
	return id;
}

/* Inlined, since the unwinder leaves out exactly one frame of ours. */
static __always_inline sdepot_id_t capture(struct sdepot *depot, unsigned int skip, gfp_t gfp,
					   bool counted)
{
	if (IS_ERR_OR_NULL(depot) || unlikely(skip > INT_MAX))
		return 0;

	for (;;) {
		unsigned long *frames;
		s64 id = 0;

		rcu_read_lock_sched_notrace();
		frames = enter();
		if (likely(frames))
			id = save_unwound(depot, frames,
					  sdepot_unwind(frames, SDEPOT_STACK_ROOM, skip),
					  skip, gfp, counted);
		else
			sdepot_count(depot, SDEPOT_DROPPED);
		leave();
		rcu_read_unlock_sched_notrace();

		if (likely(id != SDEPOT_REFILL_FIRST))
			return id;
		/* The buffer cannot be held across a sleep. Refills are rare, so unwind again. */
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
 * they end where it began, since what it interrupted would only make each stack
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
 * sdepot_capture_get() - Store the current stack, and take a reference to it.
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

/**
 * sdepot_with_stack() - Look at the current stack without storing it.
 * @skip: As for sdepot_capture().
 * @fn: Gets the frames that sdepot_capture() would store. It runs under
 *	rcu_read_lock_sched().
 * @data: For @fn.
 *
 * Context: Any.
 * Return: Whether @fn was called. It is, unless four captures are under way on this CPU.
 */
noinline bool sdepot_with_stack(unsigned int skip, sdepot_stack_fn fn, void *data)
{
	unsigned long *frames;

	rcu_read_lock_sched_notrace();
	frames = enter();
	if (likely(frames))
		fn(data, frames,
		   sdepot_unwind(frames, SDEPOT_STACK_ROOM, min_t(u32, skip, INT_MAX)).nr);
	leave();
	rcu_read_unlock_sched_notrace();
	return frames;
}
EXPORT_SYMBOL_GPL(sdepot_with_stack);

/**
 * sdepot_recall_stack() - Get the id that was last made of the current stack, or else make one.
 * @depot: The depot.
 * @fn: Called as by sdepot_with_stack() if no id is known. It may change the frames and get them
 *	from @depot. If it would do the same for every walk over them, it returns their id, to be
 *	remembered, and else 0.
 * @data: For @fn. All calls from one place must pass the same @fn.
 *
 * Context: Any.
 * Return: The id, with a new reference; 0 if @fn was called; or -EBUSY if four captures are
 * under way on this CPU.
 */
noinline s64 sdepot_recall_stack(struct sdepot *depot, sdepot_recall_fn fn, void *data)
{
	struct sdepot_unwound stack;
	unsigned long *frames;
	s64 id = -EBUSY;

	rcu_read_lock_sched_notrace();
	frames = enter();
	if (likely(frames)) {
		u32 key = sdepot_memo_key(depot, 0, true);

		stack = sdepot_unwind(frames, SDEPOT_STACK_ROOM, 0);
		id = likely(stack.memo) ? sdepot_memo_get(depot, stack.memo, key, true) : 0;
		if (unlikely(!id)) {
			sdepot_id_t made = fn(data, frames, stack.nr);

			if (made && stack.memo)
				sdepot_memo_set(stack.memo, key, made);
		}
	}
	leave();
	rcu_read_unlock_sched_notrace();
	return id;
}
EXPORT_SYMBOL_GPL(sdepot_recall_stack);

/**
 * sdepot_with_interrupted_stack() - Look at the stack that an interrupt has interrupted.
 * @regs: As for sdepot_capture_interrupted().
 * @fn: As for sdepot_with_stack(). It gets no frames for user space.
 * @data: For @fn.
 *
 * Context: The interrupt's handler.
 * Return: As for sdepot_with_stack().
 */
bool sdepot_with_interrupted_stack(struct pt_regs *regs, sdepot_stack_fn fn, void *data)
{
	unsigned int nr = 0, first = 0;
	unsigned long *frames;

	rcu_read_lock_sched_notrace();
	frames = enter();
	if (frames && regs && !user_mode(regs))
		nr = stack_trace_save(frames, SDEPOT_STACK_ROOM + HANDLER_FRAMES, 0);
	while (first < nr && frames[first] != instruction_pointer(regs))
		first++;
	/* Frames are symbolized as return addresses, by the byte before. So add one. */
	if (first < nr)
		frames[first]++;
	if (frames)
		fn(data, frames + first, min_t(u32, nr - first, SDEPOT_STACK_ROOM));
	leave();
	rcu_read_unlock_sched_notrace();
	return frames;
}
EXPORT_SYMBOL_GPL(sdepot_with_interrupted_stack);

struct request {
	struct sdepot *depot;
	sdepot_id_t id;
};

static void save_frames(void *data, unsigned long *frames, unsigned int nr)
{
	struct request *request = data;

	request->id = sdepot_save(request->depot, frames, nr, GFP_NOWAIT);
}

/**
 * sdepot_capture_interrupted() - Store the stack that an interrupt has interrupted.
 * @depot: The depot.
 * @regs: Of the interrupt or NMI that this CPU is handling, as from get_irq_regs().
 *
 * This is a profiler's sample. The first frame is one past the interrupted address.
 *
 * Context: The interrupt's handler.
 * Return: As for sdepot_save(); also 0 for user space and for NULL @regs.
 */
sdepot_id_t sdepot_capture_interrupted(struct sdepot *depot, struct pt_regs *regs)
{
	struct request request = { depot };

	sdepot_with_interrupted_stack(regs, save_frames, &request);
	return request.id;
}
EXPORT_SYMBOL_GPL(sdepot_capture_interrupted);

int sdepot_capture_init(void)
{
	scratch = alloc_percpu(struct scratch);
	return scratch ? 0 : -ENOMEM;
}

void sdepot_capture_exit(void)
{
	free_percpu(scratch);
}
