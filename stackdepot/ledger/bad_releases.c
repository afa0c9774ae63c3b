// SPDX-License-Identifier: GPL-2.0
/* Bad releases: noticed in any context, and logged by a worker. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hash.h>
#include <linux/printk.h>
#include <linux/ratelimit.h>

#include "bad_releases.h"

#define RECENT_BITS	7
#define NR_PENDING	8

/* A valid release. It holds no reference to its stacks; a reclaimed one prints as unknown. */
struct release {
	const void *addr;
	sdepot_id_t recorded;
	sdepot_id_t released;
};

enum { FREE, BUSY, READY };

struct sdepot_bad_releases {
	struct sdepot *depot;
	atomic_long_t count;
	struct irq_work kick;
	struct work_struct work;
	struct ratelimit_state limit;
	/* Setting a state to BUSY claims the fields after it. If the claim fails, nobody waits. */
	struct {
		atomic_t state;
		struct release last;
	} recent[1 << RECENT_BITS];
	struct {
		atomic_t state;
		sdepot_id_t here;
		struct release earlier;
	} pending[NR_PENDING];
};

static bool own(atomic_t *state)
{
	return atomic_cmpxchg(state, FREE, BUSY) == FREE;
}

/* Remember a valid release, so that a second one of @addr can be logged with its stacks. */
void sdepot_bad_releases_note_good(struct sdepot_bad_releases *all, const void *addr,
				   sdepot_id_t recorded, sdepot_id_t released)
{
	typeof(all->recent[0]) *recent = &all->recent[hash_ptr(addr, RECENT_BITS)];

	if (own(&recent->state)) {
		recent->last = (struct release){ addr, recorded, released };
		atomic_set_release(&recent->state, FREE);
	}
}

void sdepot_bad_releases_add(struct sdepot_bad_releases *all, const void *addr, sdepot_id_t here)
{
	typeof(all->recent[0]) *recent = &all->recent[hash_ptr(addr, RECENT_BITS)];
	struct release earlier = {};
	size_t i;

	atomic_long_inc(&all->count);
	if (own(&recent->state)) {
		if (recent->last.addr == addr)
			earlier = recent->last;
		atomic_set_release(&recent->state, FREE);
	}
	for (i = 0; i < NR_PENDING; i++) {
		if (own(&all->pending[i].state)) {
			all->pending[i].here = here;
			all->pending[i].earlier = earlier;
			/* Pairs with log_pending(). */
			atomic_set_release(&all->pending[i].state, READY);
			irq_work_queue(&all->kick);
			return;
		}
	}
}

static void log_stack(struct sdepot *depot, const char *what, sdepot_id_t id)
{
	pr_warn("%s: %s:\n", depot->name, what);
	if (sdepot_print(depot, id))
		pr_warn("  (unknown stack)\n");
}

static void log_pending(struct work_struct *work)
{
	struct sdepot_bad_releases *all = container_of(work, struct sdepot_bad_releases, work);
	size_t i;

	for (i = 0; i < NR_PENDING; i++) {
		const struct release *earlier = &all->pending[i].earlier;

		/* Pairs with sdepot_bad_releases_add(). */
		if (atomic_read_acquire(&all->pending[i].state) != READY)
			continue;
		if (__ratelimit(&all->limit)) {
			log_stack(all->depot, earlier->addr ? "double release" :
				  "release of an address that is not live", all->pending[i].here);
			if (earlier->addr) {
				log_stack(all->depot, "first released at", earlier->released);
				log_stack(all->depot, "recorded at", earlier->recorded);
			}
		}
		atomic_set_release(&all->pending[i].state, FREE);
	}
}

static void kick(struct irq_work *work)
{
	schedule_work(&container_of(work, struct sdepot_bad_releases, kick)->work);
}

/* Free the result with kvfree(), after sdepot_bad_releases_flush(). */
struct sdepot_bad_releases *sdepot_bad_releases_create(struct sdepot *depot,
						       struct sdepot_budget *budget)
{
	struct sdepot_bad_releases *all = sdepot_budget_zalloc(budget, sizeof(*all), GFP_KERNEL);

	if (all) {
		all->depot = depot;
		init_irq_work(&all->kick, kick);
		INIT_WORK(&all->work, log_pending);
		ratelimit_default_init(&all->limit);
	}
	return all;
}

unsigned long sdepot_bad_releases_count(const struct sdepot_bad_releases *all)
{
	return all ? atomic_long_read(&all->count) : 0;
}

void sdepot_bad_releases_flush(struct sdepot_bad_releases *all)
{
	irq_work_sync(&all->kick);
	flush_work(&all->work);
}
