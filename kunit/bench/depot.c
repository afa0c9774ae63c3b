// SPDX-License-Identifier: GPL-2.0
/* Our depot and the kernel's, on the same stacks, taking turns. The best round counts. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/stackdepot.h>
#include <linux/vmalloc.h>

#include "../helpers/corpus.h"
#include "../helpers/stacks.h"
#include "bench.h"

static unsigned int rounds = 15;
module_param(rounds, uint, 0);
/* A boot of its own, since the kernel's depot would still hold the other corpora. */
static bool other;
module_param(other, bool, 0);
static unsigned int many;
module_param(many, uint, 0);

static struct corpus corpus;
static struct sdepot *depot;
static u32 *our_ids, *their_ids;
static unsigned long out[SDEPOT_MAX_FRAMES];
static unsigned int wrong;

#define for_each_stack(stack, n) \
	for ((n) = 0; (stack) = &corpus.stacks[n], (n) < corpus.nr_stacks; (n)++)

#define replay(expr) do {							\
	for (const u32 *event = corpus.events, *end = event + corpus.nr_events;	\
	     event < end; event++) {						\
		const struct corpus_stack *stack = &corpus.stacks[*event];	\
										\
		wrong += !(expr);						\
	}									\
} while (0)

static void insert(u64 *ours, u64 *theirs)
{
	const struct corpus_stack *stack;
	unsigned int n;

	sdepot_destroy(depot);
	depot = sdepot_create("bench", NULL);
	measure(*ours, for_each_stack(stack, n)
		our_ids[n] = sdepot_save(depot, stack->frames, stack->nr, GFP_KERNEL));
	measure(*theirs, for_each_stack(stack, n)
		their_ids[n] = stack_depot_save(stack->frames, stack->nr, GFP_KERNEL));
}

static void hit(const char *what)
{
	u64 ours = U64_MAX, theirs = U64_MAX;
	unsigned int round;

	for (round = 0; round < rounds; round++) {
		measure(ours, replay(sdepot_save(depot, stack->frames, stack->nr, GFP_KERNEL)));
		measure(theirs, replay(stack_depot_save(stack->frames, stack->nr, GFP_KERNEL)));
	}
	report(what, ours, theirs, corpus.nr_events);
}

static unsigned int their_fetch(u32 id)
{
	unsigned long *frames;
	unsigned int nr = stack_depot_fetch(id, &frames);

	memcpy(out, frames, min_t(size_t, nr, ARRAY_SIZE(out)) * sizeof(*out));
	barrier_data(out);
	return nr;
}

static void fetch(const char *what)
{
	u64 ours = U64_MAX, theirs = U64_MAX;
	unsigned int round;

	for (round = 0; round < rounds; round++) {
		measure(ours, replay(sdepot_fetch(depot, our_ids[*event], out, ARRAY_SIZE(out)) ==
				     stack->nr));
		measure(theirs, replay(their_fetch(their_ids[*event]) == stack->nr));
	}
	report(what, ours, theirs, corpus.nr_events);
}

/* The kernel's records alone: a 32-byte header and the frames, rounded to 16 bytes. */
static void size(const char *what)
{
	const struct corpus_stack *stack;
	unsigned int n;
	u64 theirs = 0;

	for_each_stack(stack, n)
		theirs += round_up(32 + stack->nr * sizeof(long), 16);
	report(what, stats_of(depot).bytes, theirs, corpus.nr_stacks);
}

static void on_alloc(void)
{
	u64 ours = 0, theirs = 0;

	insert(&ours, &theirs);
	hit("hit, alloc");
	fetch("fetch, alloc");
}

/* The kernel's depot cannot be emptied, so each round needs other addresses. */
static void insert_again(const char *what, u64 ours, u64 theirs)
{
	unsigned int round, n;

	for (round = 1; round < min(rounds, 5U); round++) {
		for (n = 0; n < corpus.nr_words; n++)
			corpus.words[n]++;
		insert(&ours, &theirs);
	}
	report(what, ours, theirs, corpus.nr_stacks);
}

static void on_other(void)
{
	u64 ours = U64_MAX, theirs = U64_MAX;

	insert(&ours, &theirs);
	hit("hit, other");
	fetch("fetch, other");
	size("bytes a stack, other");
	sdepot_pack(depot);
	size("bytes a stack, other, packed");
	insert_again("insert, other", ours, theirs);
}

static void on_calls(void)
{
	u64 ours = U64_MAX, theirs = U64_MAX, plain;
	const struct corpus_stack *stack;
	unsigned int n;

	insert(&ours, &theirs);
	hit("hit, calls");
	fetch("fetch, calls");
	size("bytes a stack, calls");
	plain = stats_of(depot).bytes;

	sdepot_pack(depot);
	hit("hit, calls, packed");
	fetch("fetch, calls, packed");
	size("bytes a stack, calls, packed and read");
	insert_again("insert, calls", ours, theirs);

	sdepot_destroy(depot);
	depot = sdepot_create("bench", NULL);
	pr_err("bytes of an empty depot: %llu\n", stats_of(depot).bytes);
	for_each_stack(stack, n)
		sdepot_get(depot, stack->frames, stack->nr, GFP_KERNEL);
	report("bytes a stack, counted beside our plain", stats_of(depot).bytes, plain, n);
}

static int with_corpus(const char *name, void (*fn)(void))
{
	int err = corpus_load(&corpus, name);

	our_ids = kvcalloc(corpus.nr_stacks, sizeof(u32), GFP_KERNEL);
	their_ids = kvcalloc(corpus.nr_stacks, sizeof(u32), GFP_KERNEL);
	if (!err && our_ids && their_ids)
		fn();
	kvfree(our_ids);
	kvfree(their_ids);
	corpus_free(&corpus);
	return err;
}

static void hit_among(u32 nr)
{
	u32 n;

	for (n = 0; n < 100000; n++)
		wrong += !save_stack(depot, nth_stack(n * 7919 % nr), 0);
}

static void as_it_grows(void)
{
	u32 stored = 0, end;

	sdepot_destroy(depot);
	depot = sdepot_create("bench", &(struct sdepot_config){ SZ_1G });
	for (end = 10000; end <= many; end *= 10) {
		u64 cost = U64_MAX;

		for (; stored < end; stored++, cond_resched())
			wrong += !save_stack(depot, nth_stack(stored), GFP_KERNEL);
		measure(cost, hit_among(end));
		pr_err("making a stack and hitting it among %u: %llu\n", end, cost / 100000);
	}
}

static int __init bench_init(void)
{
	/* UML gets a page from its host when it first touches it. Charge that to neither. */
	vfree(vzalloc(SZ_256M));
	if (other)
		wrong = stack_depot_init() || with_corpus("other", on_other);
	else
		wrong = stack_depot_init() || with_corpus("alloc", on_alloc) ||
			with_corpus("calls", on_calls);
	as_it_grows();
	sdepot_destroy(depot);
	return wrong ? -EIO : 0;
}
module_init(bench_init);

MODULE_DESCRIPTION("sdepot beside the kernel's stack depot");
MODULE_LICENSE("GPL");
