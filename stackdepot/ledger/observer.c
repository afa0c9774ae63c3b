// SPDX-License-Identifier: GPL-2.0
/* A ledger's observer. Either side may end the link first, under the registry's lock. */
#include <linux/module.h>

#include "../front/names.h"
#include "../front/registry.h"
#include "lookup.h"
#include "observer.h"

/**
 * sdepot_observe() - Be notified of the changes to a tracker's ledger, while it exists.
 * @observer: With its callback set.
 * @name: The ledger's.
 *
 * Context: Sleeps.
 * Return: 0, -ENOENT if no tracker has such a ledger, or -EBUSY if it has an observer.
 */
int sdepot_observe(struct sdepot_observer *observer, const char *name)
{
	struct sdepot_ledger *ledger;
	int err = 0;

	mutex_lock(&sdepot_registry_lock);
	ledger = sdepot_ledger_find(name);
	if (!ledger || !ledger->tracker || ledger->closing) {
		err = -ENOENT;
	} else if (rcu_access_pointer(ledger->observer)) {
		err = -EBUSY;
	} else if (!try_module_get(ledger->tracker->owner)) {
		err = -ENOENT;
	} else {
		observer->module = ledger->tracker->owner;
		observer->ledger = ledger;
		rcu_assign_pointer(ledger->observer, observer);
	}
	mutex_unlock(&sdepot_registry_lock);
	return err;
}
EXPORT_SYMBOL_GPL(sdepot_observe);

/**
 * sdepot_unobserve() - Stop observing, and wait for callbacks that are under way.
 * @observer: It need not be observing.
 *
 * Context: Sleeps.
 */
void sdepot_unobserve(struct sdepot_observer *observer)
{
	mutex_lock(&sdepot_registry_lock);
	if (observer->ledger)
		RCU_INIT_POINTER(observer->ledger->observer, NULL);
	observer->ledger = NULL;
	mutex_unlock(&sdepot_registry_lock);
	synchronize_rcu();
	module_put(observer->module);
	observer->module = NULL;
}
EXPORT_SYMBOL_GPL(sdepot_unobserve);

/**
 * sdepot_ledger_is_observed() - Test whether a ledger has an observer.
 * @ledger: The ledger.
 *
 * Context: Any.
 * Return: Whether it has an observer.
 */
bool sdepot_ledger_is_observed(const struct sdepot_ledger *ledger)
{
	return rcu_access_pointer(ledger->observer);
}
EXPORT_SYMBOL_GPL(sdepot_ledger_is_observed);

/**
 * sdepot_observer_classify() - Ask the ledger's tracker to classify a stack.
 * @observer: The observer.
 * @text: As for &sdepot_tracker.classify.
 *
 * Context: Sleeps.
 * Return: The answer, or all zeros if the ledger has been destroyed.
 */
struct sdepot_origin sdepot_observer_classify(struct sdepot_observer *observer, char *text)
{
	struct sdepot_origin origin = {};

	if (str_has_prefix(skip_spaces(text), "(" SDEPOT_HIDDEN_WORD))
		return (struct sdepot_origin){ .class = SDEPOT_NESTED, .skip = 1 };
	mutex_lock(&sdepot_registry_lock);
	if (observer->ledger)
		origin = observer->ledger->tracker->classify(observer->ledger->tracker, text);
	mutex_unlock(&sdepot_registry_lock);
	return origin;
}
EXPORT_SYMBOL_GPL(sdepot_observer_classify);

/* Call this after the last change to the ledger. */
void sdepot_ledger_drop_observer(struct sdepot_ledger *ledger)
{
	struct sdepot_observer *observer;

	mutex_lock(&sdepot_registry_lock);
	ledger->closing = true;
	observer =
		rcu_replace_pointer(ledger->observer, NULL, lockdep_is_held(&sdepot_registry_lock));
	if (observer)
		observer->ledger = NULL;
	mutex_unlock(&sdepot_registry_lock);
}
