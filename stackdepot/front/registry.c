// SPDX-License-Identifier: GPL-2.0
/* Depots by name: creation and destruction. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/string.h>
#include <sdepot/ledger.h>

#include "debugfs.h"
#include "../depot/depot.h"
#include "registry.h"

LIST_HEAD(sdepot_registry);
DEFINE_MUTEX(sdepot_registry_lock);

/* A name is a folder in debugfs, beside the module's own files, and one word of a table. */
static bool name_valid(const char *name)
{
	static const char * const reserved[] = { "", ".", "..", "stats", "unwinder" };
	const char *c;

	if (!name || strnlen(name, SDEPOT_MAX_NAME + 1) > SDEPOT_MAX_NAME)
		return false;
	for (c = name; *c; c++)
		if (!isascii(*c) || !isgraph(*c) || *c == '/')
			return false;
	return match_string(reserved, ARRAY_SIZE(reserved), name) < 0;
}

static bool name_taken(const char *name)
{
	const struct sdepot *depot;

	list_for_each_entry(depot, &sdepot_registry, node)
		if (!strcmp(depot->name, name))
			return true;
	return false;
}

static bool same_letters(const char *a, const char *b, size_t len)
{
	while (len--)
		if (tolower(a[len] == '-' ? '_' : a[len]) != tolower(b[len] == '-' ? '_' : b[len]))
			return false;
	return true;
}

/* By its name as a user typed it: the exact one, or else the only one like it. Under the lock. */
struct sdepot *sdepot_registry_find(const char *typed)
{
	struct sdepot *depot, *alike = NULL;
	unsigned int nr_alike = 0;
	size_t len;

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

int sdepot_check_budget(size_t max_bytes)
{
	if (max_bytes >= SDEPOT_MIN_BYTES && max_bytes <= SDEPOT_MAX_BYTES)
		return 0;
	pr_err("max_bytes is %zu, but must be from %lu to %llu\n", max_bytes, SDEPOT_MIN_BYTES,
	       SDEPOT_MAX_BYTES);
	return -ERANGE;
}

/**
 * sdepot_create() - Make an empty depot, shown in debugfs as sdepot/@name.
 * @name: 1 to %SDEPOT_MAX_NAME printable ASCII characters, with no space or
 *	slash, other than ".", "..", "stats" and "unwinder". It is copied.
 * @config: NULL for the defaults.
 *
 * Every other call accepts an error from this one as its depot, so a driver that
 * can do without stacks need not check.
 *
 * Context: Sleeps.
 * Return: The depot, or ERR_PTR() of -EINVAL for a bad name, -EEXIST for one that
 * is in use, -ERANGE for an impossible budget, or -ENOMEM. The log says more.
 */
struct sdepot *sdepot_create(const char *name, const struct sdepot_config *config)
{
	size_t max_bytes = config && config->max_bytes ? config->max_bytes : SDEPOT_DEFAULT_BYTES;
	struct sdepot *depot;

	if (!name_valid(name)) {
		pr_err("a depot's name is 1 to %d printable characters with no space or '/', and not 'stats' or 'unwinder'\n",
		       SDEPOT_MAX_NAME);
		return ERR_PTR(-EINVAL);
	}
	if (sdepot_check_budget(max_bytes))
		return ERR_PTR(-ERANGE);
	depot = sdepot_alloc(max_bytes);
	if (!depot)
		return ERR_PTR(-ENOMEM);
	strscpy(depot->name, name, sizeof(depot->name));

	mutex_lock(&sdepot_registry_lock);
	if (name_taken(name)) {
		mutex_unlock(&sdepot_registry_lock);
		pr_err("%s: a depot already has this name\n", name);
		sdepot_free(depot);
		return ERR_PTR(-EEXIST);
	}
	list_add_tail(&depot->node, &sdepot_registry);
	mutex_unlock(&sdepot_registry_lock);

	sdepot_debugfs_add(depot);
	return depot;
}
EXPORT_SYMBOL_GPL(sdepot_create);

/**
 * sdepot_destroy() - Free a depot and all its stacks.
 * @depot: The depot. NULL or an error is ignored.
 *
 * The caller's own calls on @depot must have returned. Background work and debugfs
 * readers are waited for, and a file that stays open gives EIO from then on.
 *
 * Context: Sleeps.
 */
void sdepot_destroy(struct sdepot *depot)
{
	if (IS_ERR_OR_NULL(depot))
		return;
	/* The folder goes first, so that whoever takes the name next can have it. */
	sdepot_debugfs_remove(depot);
	mutex_lock(&sdepot_registry_lock);
	list_del(&depot->node);
	mutex_unlock(&sdepot_registry_lock);

	sdepot_reserve_stop(depot);
	sdepot_free(depot);
}
EXPORT_SYMBOL_GPL(sdepot_destroy);

static void devm_destroy(void *depot)
{
	sdepot_destroy(depot);
}

/**
 * devm_sdepot_create() - Make a depot that is destroyed when @dev is unbound.
 * @dev: The device.
 * @name: As for sdepot_create(). dev_name() keeps the depots of devices apart.
 * @config: As for sdepot_create().
 *
 * Context: Sleeps.
 * Return: As for sdepot_create(); also -EINVAL for a NULL or error @dev.
 */
struct sdepot *devm_sdepot_create(struct device *dev, const char *name,
				  const struct sdepot_config *config)
{
	struct sdepot *depot;
	int err;

	if (IS_ERR_OR_NULL(dev))
		return ERR_PTR(-EINVAL);
	depot = sdepot_create(name, config);
	if (IS_ERR(depot))
		return depot;
	err = devm_add_action_or_reset(dev, devm_destroy, depot);
	return err ? ERR_PTR(err) : depot;
}
EXPORT_SYMBOL_GPL(devm_sdepot_create);

/* A driver may leave its depot behind to be read. No user is left by now. */
void sdepot_registry_exit(void)
{
	struct sdepot *depot, *next;

	list_for_each_entry_safe(depot, next, &sdepot_registry, node) {
		if (depot->ledger)
			sdepot_ledger_destroy(depot->ledger);
		else
			sdepot_destroy(depot);
	}
}
