// SPDX-License-Identifier: GPL-2.0
#include <linux/glob.h>

#include "../live.h"
#include "../origin.h"
#include "counted.h"
#include "takers.h"

/* The hooks stay for as long as any watch does. */
bool references_are_followed(void)
{
	const struct watch *watch;
	bool any = false;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		any |= !!watch->references;
	rcu_read_unlock_sched_notrace();
	return any;
}

bool reference_may_be_counted(unsigned long object)
{
	return object && may_be_live(make_key(KEY_SLAB, object));
}

/* A tail call returns to the driver's caller, and so counts as made beneath the driver. */
static enum taker taker_of(const struct watch *watch, unsigned long returns_to)
{
	return watch_owns(watch, returns_to) ? BY_DRIVER_ITSELF :
	       may_be_inside(watch)	     ? BENEATH_DRIVER : BY_OTHER_CODE;
}

/* By the kernel's custom, a function such as usb_get_dev() takes a reference for its caller. */
static noinline bool is_in_getter(unsigned long ip)
{
	char name[64];

	snprintf(name, sizeof(name), "_%ps", (void *)ip - 1);
	return glob_match("*_get[_. ]*", name) || glob_match("*_get", name);
}

/* @call has just taken a reference to @object. */
void reference_taken(const struct reference_kind *kind, unsigned long object, const struct open_call *call)
{
	struct watch *watch;
	enum taker by;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		if (!watch->references)
			continue;
		by = taker_of(watch, call->caller);
		if (by == BENEATH_DRIVER && is_in_getter(call->caller))
			by = BY_GETTER;
		counted_get(watch, kind, object, by, call);
	}
	rcu_read_unlock_sched_notrace();
}

void reference_put(const struct reference_kind *kind, unsigned long object, unsigned long returns_to)
{
	struct watch *watch;

	if (!reference_may_be_counted(object))
		return;
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		if (watch->references)
			counted_put(watch, kind, object, taker_of(watch, returns_to));
	rcu_read_unlock_sched_notrace();
}
