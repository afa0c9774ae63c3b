/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The paths that walks have taken, as a tree whose root is the innermost frame. Each node is a
 * step: a return address and its rule. The step that first followed another lies right after
 * it, so a walk along a known path only compares each return address with the next cell:
 *
 *   | head | step | step | step | memo | head | step | step | memo | empty ...
 *
 * Where a path turns off another, it starts a run of its own. The ip of the run's head points to
 * the step that it follows, and a hash table of turns leads to it. A path's last step identifies
 * all its frames, so the memo after it can hold what the caller knows about that stack.
 *
 * Cells are only appended, with no lock, and only memos change. Callers keep preemption off, so
 * that all can be forgotten after a grace period.
 */
#ifndef _SDEPOT_PATHS_H
#define _SDEPOT_PATHS_H

#include "orc.h"

#define SDEPOT_PATH_CELLS	(U16_MAX + 1)
#define SDEPOT_TURN_BITS	15

/*
 * In a step, @saved_bp counts from the caller's sp to wherever bp was last saved on the path,
 * and a head repeats that of the step which it follows. So the cell before any step tells where
 * the bp of its frame is. Heads and empty cells are of kind SDEPOT_RULE_NONE.
 */
extern union sdepot_rule sdepot_path_cells[SDEPOT_PATH_CELLS];
extern u16 sdepot_path_turns[1 << SDEPOT_TURN_BITS];
/* The cell that a path's first step follows. NULL while the paths are being forgotten. */
extern union sdepot_rule *sdepot_path_root;

/* Stands in for a run, when a step cannot be remembered. The walk stays off the tree from then. */
struct sdepot_stray {
	union sdepot_rule cells[3];
};

static __always_inline bool sdepot_path_has(const union sdepot_rule *step)
{
	return (unsigned long)step - (unsigned long)sdepot_path_cells < sizeof(sdepot_path_cells);
}

static __always_inline u32 sdepot_turn_home(const union sdepot_rule *from, unsigned long ip)
{
	return hash_32(ip ^ (unsigned long)from, SDEPOT_TURN_BITS);
}

/* The head of the run that turn number @at leads to. */
static __always_inline union sdepot_rule *sdepot_turn(u32 at)
{
	/* Pairs with append(). */
	return &sdepot_path_cells[smp_load_acquire(&sdepot_path_turns[at])];
}

/* Whether the run at @head follows step @from, and starts with @ip. */
static __always_inline bool sdepot_run_is(const union sdepot_rule *head,
					  const union sdepot_rule *from, unsigned long ip)
{
	return READ_ONCE(head[0].ip) == (long)from && READ_ONCE(head[1].ip) == ip;
}

union sdepot_rule *sdepot_path_turn(const union sdepot_rule *from, unsigned long ip, bool first,
				    struct sdepot_stray *stray);
int sdepot_paths_init(void);
void sdepot_paths_exit(void);

#endif /* _SDEPOT_PATHS_H */
