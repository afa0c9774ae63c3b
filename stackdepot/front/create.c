// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a named depot. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/string.h>

#include "../depot/reserve.h"
#include "create.h"
#include "debugfs.h"
#include "owner.h"
#include "registry.h"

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

int sdepot_check_budget(size_t max_bytes)
{
	if (max_bytes >= SDEPOT_MIN_BYTES && max_bytes <= SDEPOT_MAX_BYTES)
		return 0;
	pr_err("max_bytes is %zu, but must be from %lu to %llu\n", max_bytes, SDEPOT_MIN_BYTES,
	       SDEPOT_MAX_BYTES);
	return -ERANGE;
}

struct sdepot *sdepot_create_as(const char *name, const struct sdepot_config *config, bool is_ledgers)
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
	depot->is_ledgers = is_ledgers;

	if (sdepot_registry_add(depot)) {
		pr_err("%s: a depot already has this name\n", name);
		sdepot_free(depot);
		return ERR_PTR(-EEXIST);
	}
	sdepot_debugfs_add(depot);
	return depot;
}

/**
 * sdepot_create() - Make an empty depot, shown in debugfs as sdepot/@name.
 * @name: 1 to %SDEPOT_MAX_NAME printable ASCII characters, with no space or
 *	slash, other than ".", "..", "stats" and "unwinder". It is copied.
 *	If a ledger has that name, the depot is shown as "@name.depot".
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
	return sdepot_create_as(name, config, false);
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
	sdepot_registry_remove(depot);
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

/* For module exit. A driver may leave its depot behind to be read, but has unloaded by now. */
void sdepot_destroy_all(void)
{
	struct sdepot *depot, *next;

	list_for_each_entry_safe(depot, next, &sdepot_registry, node) {
		if (depot->owner)
			depot->owner->destroy(depot->owner);
		else
			sdepot_destroy(depot);
	}
}
