// SPDX-License-Identifier: GPL-2.0
/* The list of all depots, and finding one by its name. */
#include <linux/ctype.h>
#include <linux/string.h>

#include "../depot/depot.h"
#include "registry.h"

LIST_HEAD(sdepot_registry);
DEFINE_MUTEX(sdepot_registry_lock);

static const struct sdepot *named(const char *name)
{
	const struct sdepot *depot;

	lockdep_assert_held(&sdepot_registry_lock);
	list_for_each_entry(depot, &sdepot_registry, node)
		if (!strcmp(depot->name, name))
			return depot;
	return NULL;
}

/*
 * Return 0, or -EEXIST if another depot has the name. A driver may name both a depot and a ledger
 * after itself, so the later of those two has its kind added to its name.
 */
int sdepot_registry_add(struct sdepot *depot)
{
	const char *kind = depot->is_ledgers ? ".ledger" : ".depot";
	const struct sdepot *other;

	mutex_lock(&sdepot_registry_lock);
	other = named(depot->name);
	if (other && other->is_ledgers != depot->is_ledgers) {
		depot->name[SDEPOT_MAX_NAME - strlen(kind)] = '\0';
		strlcat(depot->name, kind, sizeof(depot->name));
		other = named(depot->name);
	}
	if (!other)
		list_add_tail(&depot->node, &sdepot_registry);
	mutex_unlock(&sdepot_registry_lock);
	return other ? -EEXIST : 0;
}

void sdepot_registry_remove(struct sdepot *depot)
{
	mutex_lock(&sdepot_registry_lock);
	list_del(&depot->node);
	mutex_unlock(&sdepot_registry_lock);
}

static bool same_letters(const char *a, const char *b, size_t len)
{
	while (len--)
		if (tolower(a[len] == '-' ? '_' : a[len]) != tolower(b[len] == '-' ? '_' : b[len]))
			return false;
	return true;
}

/*
 * Find a depot by a name that a user typed: the exact name, or else the only one that
 * differs just in case or in '-' for '_'.
 */
struct sdepot *sdepot_registry_find(const char *typed)
{
	struct sdepot *depot, *alike = NULL;
	unsigned int nr_alike = 0;
	size_t len;

	lockdep_assert_held(&sdepot_registry_lock);
	typed = skip_spaces(typed);
	len = strcspn(typed, " \t\r\n");
	if (*skip_spaces(typed + len))
		return NULL;
	list_for_each_entry(depot, &sdepot_registry, node) {
		if (strlen(depot->name) != len || !same_letters(depot->name, typed, len))
			continue;
		if (!memcmp(depot->name, typed, len))
			return depot;
		alike = depot;
		nr_alike++;
	}
	return nr_alike == 1 ? alike : NULL;
}
