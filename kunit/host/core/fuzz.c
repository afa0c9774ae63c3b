// SPDX-License-Identifier: GPL-2.0
/* Any sequence of calls, with failing allocations, against a model that is one array. */
#include "../../helpers/stacks.h"

#define NR_STACKS 8192

static struct expected {
	sdepot_id_t id;
	int refs;
} model[NR_STACKS];

static struct sdepot *depot;
static u64 dropped, extra_puts;

/* Depths up to 300, and frames that are shared, collide, are zero or never repeat. */
static unsigned int make_stack(u32 n, unsigned long *frames)
{
	unsigned int nr = n % 61 ? 1 + n % 23 : 250 + n % 51, i;

	for (i = 0; i < nr; i++)
		frames[i] = n % 7 ? (nr - i) % 9 * 0x1010101010101UL : n * 1000UL + i;
	frames[0] = n;
	if (nr == 4)
		frames[1] = depot->table.seed.key;
	return nr;
}

static void check(u32 n)
{
	unsigned long want[300], got[300];
	struct expected *stack = &model[n];
	int nr = min(make_stack(n, want), 255U), ret = sdepot_fetch(depot, stack->id, got, 300);

	if (!stack->id || (ret == -ESTALE && !stack->refs))
		return;
	assert(ret == nr && !memcmp(got, want, nr * sizeof(*got)));
	assert(sdepot_uses(depot, stack->id) == stack->refs);
}

static void store(u32 n, bool counted, gfp_t gfp)
{
	struct expected *stack = &model[n];
	bool may_fail = gfp == GFP_NOWAIT || shim_fail_in;
	unsigned long frames[300];
	sdepot_id_t id =
		(counted ? sdepot_get : sdepot_save)(depot, frames, make_stack(n, frames), gfp);

	assert(id == stack->id || !stack->id || sdepot_fetch(depot, stack->id, NULL, 0) == -ESTALE);
	assert(id == stack->id || !stack->refs);
	assert(id || may_fail || sdepot_budget_room(&depot->budget) < SZ_16K);
	dropped += !id;
	if (id) {
		stack->id = id;
		stack->refs = counted && stack->refs != SDEPOT_FOR_GOOD ? stack->refs + 1 :
									  SDEPOT_FOR_GOOD;
	}
}

static void put(u32 n)
{
	struct expected *stack = &model[n];

	sdepot_put(depot, stack->id);
	if (!stack->refs)
		extra_puts += !!stack->id;
	else if (stack->refs != SDEPOT_FOR_GOOD)
		stack->refs--;
}

static void step(u8 op, u32 n, u32 count)
{
	switch (op % 10) {
	case 0 ... 3:
		for (; count--; n = (n + 1) % NR_STACKS)
			store(n, op % 10, op & 0x80 ? GFP_NOWAIT : GFP_KERNEL);
		break;
	case 4 ... 5:
		for (; count--; n = (n + 1 + (op >> 7)) % NR_STACKS)
			put(n);
		break;
	case 6:
		sdepot_pack(depot);
		break;
	case 7:
		depot->reclaim_work.func(&depot->reclaim_work);
		break;
	case 8:
		shim_run_work(&depot->refill_work);
		shim_run_work(&depot->reclaim_work);
		break;
	case 9:
		shim_fail_in = count % 16;
	}
	assert(stats_of(depot).bytes <= depot->budget.max);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u64 stacks = 0, unused = 0;
	u32 n;

	if (size < 2)
		return 0;
	shim_fail_in = data[1] < 8 ? data[1] : 0;
	depot = sdepot_alloc(SDEPOT_MIN_BYTES + data[0] * 3000);
	if (!depot)
		return 0;
	memset(model, 0, sizeof(model));
	dropped = 0;
	extra_puts = 0;

	for (data += 2, size -= 2; size >= 3; data += 3, size -= 3)
		step(data[0], data[1] * 32, data[2] * 4 + 1);
	for (n = 0; n < NR_STACKS; n++) {
		bool held = !sdepot_fetch(depot, model[n].id, NULL, 0);

		check(n);
		stacks += held;
		unused += held && !model[n].refs;
	}
	assert(stats_of(depot).stacks == stacks && stats_of(depot).unused == unused);
	assert(stats_of(depot).dropped == dropped && stats_of(depot).extra_puts == extra_puts);
	sdepot_free(depot);
	return 0;
}
