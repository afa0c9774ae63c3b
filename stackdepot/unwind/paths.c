// SPDX-License-Identifier: GPL-2.0
/* Adding to the tree of paths, and forgetting it when code is unloaded or the tree is full. */
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "paths.h"

#define EMPTY		U64_MAX
#define FIRST_CELL	2	/* before it are the root and an empty cell, where empty turns lead */
#define MAX_PROBES	8
#define FULL_FOR	(2 * HZ)	/* so that a load with endless paths is seldom relearned */

union sdepot_rule sdepot_path_cells[SDEPOT_PATH_CELLS];
u16 sdepot_path_turns[1 << SDEPOT_TURN_BITS];
union sdepot_rule *sdepot_path_root __read_mostly;

static atomic_t nr_cells = ATOMIC_INIT(SDEPOT_PATH_CELLS);
static int full;	/* and the work that forgets has been asked for */
static DEFINE_MUTEX(forget_lock);

/* No walk may be on the tree. Those that stray still try its turns, and find nothing. */
static void start_afresh(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(sdepot_path_turns); i++)
		WRITE_ONCE(sdepot_path_turns[i], 0);
	for (i = atomic_read(&nr_cells); i--;)
		WRITE_ONCE(sdepot_path_cells[i].word, EMPTY);
	atomic_set(&nr_cells, FIRST_CELL);
	WRITE_ONCE(full, 0);
	/* Pairs with first_step(). */
	smp_store_release(&sdepot_path_root, sdepot_path_cells);
}

/* Forget every path, and the rules for @mod unless that is NULL. */
static void forget(const struct module *mod)
{
	mutex_lock(&forget_lock);
	WRITE_ONCE(sdepot_path_root, NULL);
	/* Wait for the walks on the tree, and for learners that saw the module live. */
	synchronize_rcu();
	if (mod)
		sdepot_rules_forget(mod);
	start_afresh();
	mutex_unlock(&forget_lock);
}

static void forget_work_fn(struct work_struct *work)
{
	forget(NULL);
}

static DECLARE_DELAYED_WORK(forget_work, forget_work_fn);

/* A capture may hold the locks of the scheduler or of a timer, so it cannot queue the work. */
static void forget_kick_fn(struct irq_work *kick)
{
	schedule_delayed_work(&forget_work, FULL_FOR);
}

static DEFINE_IRQ_WORK(forget_kick, forget_kick_fn);

static union sdepot_rule head_of(const union sdepot_rule *from, u16 saved_bp)
{
	return (union sdepot_rule){
		.ip = (long)from, .kind = SDEPOT_RULE_NONE, .saved_bp = saved_bp,
	};
}

/* Add @step after step @from. If it needs a turn, that is number @at. Return NULL if full. */
static union sdepot_rule *append(const union sdepot_rule *from, u16 saved_bp,
				 union sdepot_rule step, u32 at)
{
	int first = atomic_read(&nr_cells), end;
	bool turns;

	do {
		turns = &sdepot_path_cells[first] != from + 1;
		end = first + turns + 1 + sdepot_rule_may_end(step);
		/* The last cell stays empty. */
		if (end >= SDEPOT_PATH_CELLS) {
			if (!READ_ONCE(full) && !xchg(&full, 1))
				irq_work_queue(&forget_kick);
			return NULL;
		}
	} while (!atomic_try_cmpxchg(&nr_cells, &first, end));

	WRITE_ONCE(sdepot_path_cells[first + turns].word, step.word);
	if (turns) {
		WRITE_ONCE(sdepot_path_cells[first].word, head_of(from, saved_bp).word);
		/* Pairs with sdepot_turn(). A turn that is overwritten is only learned again. */
		smp_store_release(&sdepot_path_turns[at], first);
	}
	return &sdepot_path_cells[first + turns];
}

/**
 * sdepot_path_turn() - Find or add a step that is not in the next cell.
 * @from: The step before, or the root.
 * @ip: The return address.
 * @first: @from is the root. The kernel's unwinder has accepted @ip, so its rule may be learned.
 * @stray: Takes the step if the tree cannot.
 *
 * Return: The step, or NULL if @ip has no known rule.
 */
union sdepot_rule *sdepot_path_turn(const union sdepot_rule *from, unsigned long ip, bool first,
				    struct sdepot_stray *stray)
{
	u32 at = sdepot_turn_home(from, ip), probes = sdepot_path_has(from) ? MAX_PROBES : 0;
	u16 saved_bp = first ? 0 : READ_ONCE(from->saved_bp);
	union sdepot_rule step, *known;

	lockdep_assert_once(!preemptible());
	for (; probes && READ_ONCE(sdepot_path_turns[at]); probes--) {
		known = sdepot_turn(at);
		if (sdepot_run_is(known, from, ip))
			return known + 1;
		if (probes > 1)
			at = (at + 1) % ARRAY_SIZE(sdepot_path_turns);
	}

	step = sdepot_rule_find(ip);
	if (!step.word && first)
		step = sdepot_rule_learn(ip);
	if (!step.word)
		return NULL;
	if (step.kind == SDEPOT_RULE_SP && !step.saved_bp && saved_bp)
		step.saved_bp = saved_bp + step.offset;

	known = sdepot_path_has(from) ? append(from, saved_bp, step, at) : NULL;
	if (known)
		return known;
	*stray = (struct sdepot_stray){ { head_of(NULL, saved_bp), step, { EMPTY } } };
	return &stray->cells[1];
}

static int module_event(struct notifier_block *nb, unsigned long event, void *mod)
{
	if (event != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	forget(mod);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = module_event };

int __init sdepot_paths_init(void)
{
	sdepot_orc_init();
	start_afresh();
	return register_module_notifier(&notifier);
}

void sdepot_paths_exit(void)
{
	unregister_module_notifier(&notifier);
	irq_work_sync(&forget_kick);
	cancel_delayed_work_sync(&forget_work);
}
