// SPDX-License-Identifier: GPL-2.0

/* Each thread's count is odd while it reads. */
static struct { unsigned long count ____cacheline_aligned; } readers[64];
static atomic_t nr_threads;
static __thread unsigned long *mine;
__thread unsigned int shim_cpu;
__thread int shim_readers;
__thread bool shim_irqs_off;
int shim_fail_in;

void rcu_read_lock_sched_notrace(void)
{
	if (!mine) {
		shim_cpu = __atomic_fetch_add(&nr_threads.counter, 1, __ATOMIC_RELAXED) % 64;
		mine = &readers[shim_cpu].count;
	}
	if (!shim_readers++)
		__atomic_fetch_add(mine, 1, __ATOMIC_SEQ_CST);
}

void rcu_read_unlock_sched_notrace(void)
{
	if (!--shim_readers)
		__atomic_fetch_add(mine, 1, __ATOMIC_RELEASE);
}

void synchronize_rcu_expedited(void)
{
	might_sleep();
	for (int i = 0; i < 64; i++) {
		unsigned long seen = __atomic_fetch_add(&readers[i].count, 0, __ATOMIC_SEQ_CST);

		while (seen & 1 && __atomic_load_n(&readers[i].count, __ATOMIC_ACQUIRE) == seen)
			sched_yield();
	}
}

void shim_run_work(struct work_struct *work)
{
	if (__atomic_exchange_n(&work->pending, false, __ATOMIC_RELAXED))
		work->func(work);
}

void *kvmalloc(size_t size, gfp_t gfp)
{
	void *mem;

	might_sleep();
	assert(gfpflags_allow_blocking(gfp));
	if ((shim_fail_in && !--shim_fail_in) || posix_memalign(&mem, 64, size))
		return NULL;
	return memset(mem, 0, size);
}
