// SPDX-License-Identifier: GPL-2.0
/*
 * Allocating a ring buffer without a kernel warning. ring_buffer_alloc() warns if it fails
 * for any CPU but the first, as it does when memory is short or the caller has been killed.
 * ring_buffer_resize() fails quietly. So allocate the smallest buffer, and then resize it.
 */
#include <linux/cpumask.h>
#include <linux/err.h>
#include <linux/mm.h>
#include <linux/ring_buffer.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "buffer.h"

struct request {
	struct work_struct work;
	struct trace_buffer *buffer;
};

static void alloc_smallest(struct work_struct *work)
{
	container_of(work, struct request, work)->buffer = ring_buffer_alloc(0, 0);
}

/* Return a buffer of @bytes for each CPU, or ERR_PTR() of -ENOMEM or -EINTR. */
struct trace_buffer *buffer_alloc(unsigned long bytes)
{
	struct request request = {};
	int err;

	/* Even the smallest buffer is refused, with the warning, if this estimate is near 0. */
	if (si_mem_available() < ((bytes + SZ_1M) >> PAGE_SHIFT) * num_online_cpus())
		return ERR_PTR(-ENOMEM);

	/* A worker cannot be killed. */
	INIT_WORK_ONSTACK(&request.work, alloc_smallest);
	schedule_work(&request.work);
	flush_work(&request.work);
	destroy_work_on_stack(&request.work);
	if (!request.buffer)
		return ERR_PTR(-ENOMEM);

	err = ring_buffer_resize(request.buffer, bytes, RING_BUFFER_ALL_CPUS);
	if (!err)
		return request.buffer;
	ring_buffer_free(request.buffer);
	return ERR_PTR(fatal_signal_pending(current) ? -EINTR : err);
}
