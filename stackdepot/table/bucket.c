// SPDX-License-Identifier: GPL-2.0
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/processor.h>

#include "../store/locking.h"
#include "bucket.h"

/*
 * A holder on another CPU is done in a microsecond unless its vCPU is preempted, so spin
 * long. But if we interrupted a holder, it cannot run until we return, and other CPUs may
 * be waiting for it. Then give up almost at once.
 */
#define SPINS		(1U << 20)
#define NESTED_SPINS	(1U << 6)

/* How many bucket locks this CPU holds or is trying to take. An NMI restores the count. */
static DEFINE_PER_CPU(unsigned int, lockers);

#ifdef CONFIG_DEBUG_LOCK_ALLOC
static struct lockdep_map bucket_map = {
	.name = "sdepot_bucket",
	.wait_type_inner = LD_WAIT_SPIN,
};
#endif

/* Interrupts must stay off until after the unlock. */
bool sdepot_bucket_trylock(struct sdepot_bucket *bucket)
{
	unsigned int spins = __this_cpu_inc_return(lockers) > 1 ? NESTED_SPINS : SPINS;

	sdepot_assert_irqs_off();
	barrier();
	do {
		int word = atomic_read(&bucket->word) & ~SDEPOT_BUCKET_LOCKED;

		/* Pairs with sdepot_bucket_publish(). */
		if (atomic_try_cmpxchg_acquire(&bucket->word, &word, word | SDEPOT_BUCKET_LOCKED)) {
			spin_acquire(&bucket_map, 0, 1, _RET_IP_);
			return true;
		}
		do {
			cpu_relax();
		} while (--spins && atomic_read(&bucket->word) & SDEPOT_BUCKET_LOCKED);
	} while (spins);
	__this_cpu_dec(lockers);
	return false;
}

/* For assertions: whether this CPU holds the lock of some bucket. */
bool sdepot_bucket_any_held(void)
{
	return raw_cpu_read(lockers);
}

void sdepot_bucket_unlock(struct sdepot_bucket *bucket, u32 head)
{
	sdepot_assert_irqs_off();
	lockdep_assert_once(sdepot_bucket_any_held());
	spin_release(&bucket_map, _RET_IP_);
	sdepot_bucket_publish(bucket, head);
	barrier();
	__this_cpu_dec(lockers);
}
