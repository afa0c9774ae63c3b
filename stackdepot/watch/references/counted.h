/* SPDX-License-Identifier: GPL-2.0 */
/* The references that a watched driver has on others' objects, counted for each object. */
#ifndef _SDEPOT_WATCH_REFERENCES_COUNTED_H
#define _SDEPOT_WATCH_REFERENCES_COUNTED_H

#include "../returns.h"
#include "../watch.h"
#include "kinds.h"

struct counted {
	struct hlist_node node;
	const struct reference_kind *kind;	/* NULL while it is free */
	/* The object and the allocation around it, as keys, so that no scan sees pointers. */
	unsigned long object, container;
	long baseline;		/* its least count while the driver had no reference */
	long newest;		/* its count after the driver's latest get, or NO_COUNT */
	long at_load;		/* of a network device: its count when the latest load began */
	unsigned int loads;	/* the number of loads that have set @at_load */
	u64 since;		/* when it had its baseline */
	unsigned int surplus;	/* with no count: others' gets that have not been put */
	u16 first, last;	/* the driver's references are numbered [first, last) */
	pid_t taker;		/* of the newest */
	bool is_pin;		/* it is one of the watched modules */
};

enum taker {
	BY_OTHER_CODE,
	BENEATH_DRIVER,
	BY_GETTER,	/* beneath the driver, in a function such as usb_get_dev() */
	BY_DRIVER_ITSELF,
};

static inline unsigned int counted_taken(const struct counted *counted)
{
	return (u16)(counted->last - counted->first);
}

int counted_start(struct watch *watch);
void counted_stop(struct watch *watch);
void counted_note_netdevs(struct watch *watch);

/* These work in any context but an NMI, under rcu_read_lock_sched(). */
void counted_get(struct watch *watch, const struct reference_kind *kind, unsigned long object,
		 enum taker by, const struct open_call *call);
void counted_put(struct watch *watch, const struct reference_kind *kind, unsigned long object,
		 enum taker by);
void counted_forget(struct watch *watch, unsigned long container);

bool counted_read(struct watch *watch, unsigned int slot, struct counted *copy);
unsigned long counted_key(unsigned int slot, u16 number);

#define COUNTED_SLOTS 8192

#endif /* _SDEPOT_WATCH_REFERENCES_COUNTED_H */
