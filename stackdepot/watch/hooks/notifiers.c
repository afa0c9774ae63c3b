// SPDX-License-Identifier: GPL-2.0
/*
 * The MMU notifiers of a process share one list, so no allocation shows that a driver kept one.
 * Each is a handle, with no size: the mm_struct that it keeps is not the subscriber's alone.
 */
#include "../events.h"
#include "notifiers.h"

#ifdef CONFIG_MMU_NOTIFIER
static void subscribed(const struct open_call *call, const void *notifier)
{
	event_alloc(&(struct allocation){ key_of(KEY_HANDLE, notifier), 0, HANDLE,
					  .may_repeat = true, .call = call });
}

static void subscription_done(const struct open_call *call, unsigned long err)
{
	if (call->object && !(int)err)
		subscribed(call, call->object);
}

static void await_subscription(const struct hooked_call *call, const void *notifier)
{
	await_result(call, CALL_ENCLOSES, subscription_done, notifier, 0);
}

ON_CALL(mmu_notifier_register, int, struct mmu_notifier *, notifier, struct mm_struct *, mm)
{
	await_subscription(call, notifier);
}

ON_CALL(__mmu_notifier_register, int, struct mmu_notifier *, notifier, struct mm_struct *, mm)
{
	await_subscription(call, notifier);
}

static void shared_subscription_done(const struct open_call *call, unsigned long notifier)
{
	if (!IS_ERR_VALUE(notifier))
		subscribed(call, (void *)notifier);
}

ON_CALL(mmu_notifier_get_locked, struct mmu_notifier *, const struct mmu_notifier_ops *, ops,
	struct mm_struct *, mm)
{
	await_result(call, CALL_ENCLOSES, shared_subscription_done, NULL, 0);
}

ON_CALL(mmu_interval_notifier_insert, int, struct mmu_interval_notifier *, notifier,
	struct mm_struct *, mm, unsigned long, start, unsigned long, length,
	const struct mmu_interval_notifier_ops *, ops)
{
	await_subscription(call, notifier);
}

ON_CALL(mmu_interval_notifier_insert_locked, int, struct mmu_interval_notifier *, notifier,
	struct mm_struct *, mm, unsigned long, start, unsigned long, length,
	const struct mmu_interval_notifier_ops *, ops)
{
	await_subscription(call, notifier);
}

ON_CALL(mmu_notifier_unregister, void, struct mmu_notifier *, notifier, struct mm_struct *, mm)
{
	event_free(key_of(KEY_HANDLE, notifier));
}

ON_CALL(mmu_interval_notifier_remove, void, struct mmu_interval_notifier *, notifier)
{
	event_free(key_of(KEY_HANDLE, notifier));
}

ON_CALL(mmu_notifier_put, void, struct mmu_notifier *, notifier)
{
	if (data_race(notifier->users) == 1)
		event_free(key_of(KEY_HANDLE, notifier));
}

/* Of two puts that race, neither may see the last user. */
ON_PRIVATE_CALL(mmu_notifier_free_rcu, struct rcu_head *, head)
{
	event_free(key_of(KEY_HANDLE, container_of(head, struct mmu_notifier, rcu)));
}
#endif

const struct function_hook *const notifier_hooks[] = {
#ifdef CONFIG_MMU_NOTIFIER
	&mmu_notifier_register_hook, &__mmu_notifier_register_hook, &mmu_notifier_get_locked_hook,
	&mmu_interval_notifier_insert_hook, &mmu_interval_notifier_insert_locked_hook,
	&mmu_notifier_unregister_hook, &mmu_interval_notifier_remove_hook, &mmu_notifier_put_hook,
	&mmu_notifier_free_rcu_hook,
#endif
	NULL
};
