// SPDX-License-Identifier: GPL-2.0
/* The watcher's controls. They are parameters, which lockdown leaves writable. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/slab.h>

#include "watch.h"

#define MAX_WATCHES	32
#define SEPARATORS	", \t\r\n"

struct names {
	unsigned int nr;
	char name[MAX_WATCHES][MODULE_NAME_LEN];
};

static unsigned int max_mib = 256;
module_param(max_mib, uint, 0600);
MODULE_PARM_DESC(max_mib, "The budget for each new watch's entries, 32 bytes each (default: 256)");
static unsigned int reserve = 65536;
module_param(reserve, uint, 0600);
MODULE_PARM_DESC(reserve, "Entries that each new watch keeps ready for a burst (default: 65536)");

/* Under the parameters' own lock. The kernel sets parameters before it calls init. */
static struct names wanted;
static bool running;

static bool listed(const struct names *names, const char *name)
{
	unsigned int i;

	for (i = 0; i < names->nr; i++)
		if (!strcasecmp(names->name[i], name))
			return true;
	return false;
}

static int add_name(struct names *names, const char *word, size_t len)
{
	char name[MODULE_NAME_LEN] = {};
	size_t i;

	if (len > 3 && !strncasecmp(word + len - 3, ".ko", 3))
		len -= 3;
	if (len >= sizeof(name))
		return -ENAMETOOLONG;
	for (i = 0; i < len; i++) {
		name[i] = word[i] == '-' ? '_' : word[i];
		if (!isascii(name[i]) || !(isalnum(name[i]) || name[i] == '_' ||
					   (name[i] == '*' && len == 1))) {
			pr_err("'%*pE' is not a module's name\n", (int)len, word);
			return -EINVAL;
		}
	}
	if (!strcasecmp(name, KBUILD_MODNAME)) {
		pr_err("the watcher is on every stack that it sees, so it cannot watch itself\n");
		return -EINVAL;
	}
	if (listed(names, name))
		return 0;
	if (names->nr == MAX_WATCHES)
		return -E2BIG;
	memcpy(names->name[names->nr++], name, sizeof(name));
	return 0;
}

static int parse(struct names *names, const char *text)
{
	int err = 0;

	names->nr = 0;
	while (!err && *(text += strspn(text, SEPARATORS))) {
		size_t len = strcspn(text, SEPARATORS);

		err = add_name(names, text, len);
		text += len;
	}
	return err;
}

static int start_afresh(const char *name)
{
	struct watch *old = watch_find(name);

	if (old)
		watch_destroy(old);
	return watch_start(name, (struct sdepot_ledger_config){
		.max_bytes = min_t(u64, (u64)max_mib << 20, SIZE_MAX), .reserve = reserve });
}

static int apply(const struct names *names)
{
	struct watch *watch;
	unsigned int i;
	int err = 0;

	mutex_lock(&watch_lock);
	list_for_each_entry(watch, &watch_active, active)
		if (!listed(names, watch->name) && sdepot_ledger_is_observed(watch->ledger))
			err = -EBUSY;
	/* Starting first keeps the hooks attached, which is slow to redo. */
	for (i = 0; !err && i < names->nr; i++) {
		watch = watch_find(names->name[i]);
		/* One that was stopped has missed frees since. */
		if (!watch || !watch->is_active)
			err = start_afresh(names->name[i]);
	}
	list_for_each_entry(watch, &watch_list, node)
		if (!err && !listed(names, watch->name))
			watch_stop(watch);
	mutex_unlock(&watch_lock);
	return err;
}

static int set_modules(const char *text, const struct kernel_param *kp)
{
	return parse(&wanted, text) ?: running ? apply(&wanted) : 0;
}

static int get_modules(char *buf, const struct kernel_param *kp)
{
	const struct watch *watch;
	int len = 0;

	mutex_lock(&watch_lock);
	list_for_each_entry(watch, &watch_active, active)
		len += scnprintf(buf + len, PAGE_SIZE - len, "%s%s", len ? "," : "", watch->name);
	mutex_unlock(&watch_lock);
	return len + scnprintf(buf + len, PAGE_SIZE - len, "\n");
}
module_param_call(modules, set_modules, get_modules, NULL, 0600);
MODULE_PARM_DESC(modules, "The modules to watch, loaded or not, with commas between; * is the whole kernel");

static int set_clear(const char *text, const struct kernel_param *kp)
{
	int err = running ? parse(&wanted, text) : -EINVAL;
	unsigned int i;

	mutex_lock(&watch_lock);
	for (i = 0; !err && i < wanted.nr; i++) {
		struct watch *watch = watch_find(wanted.name[i]);

		if (!watch)
			err = -ENOENT;
		else if (sdepot_ledger_is_observed(watch->ledger))
			err = -EBUSY;
		else if (watch->is_active)
			err = start_afresh(memcpy(wanted.name[i], watch->name, MODULE_NAME_LEN));
		else
			watch_destroy(watch);
	}
	mutex_unlock(&watch_lock);
	return err;
}
module_param_call(clear, set_clear, NULL, NULL, 0200);
MODULE_PARM_DESC(clear, "Write modules' names to drop their results; any that is watched starts afresh");

static void watch_exit(void)
{
	struct watch *watch, *next;

	kernel_param_lock(THIS_MODULE);
	running = false;
	kernel_param_unlock(THIS_MODULE);

	mutex_lock(&watch_lock);
	list_for_each_entry_safe(watch, next, &watch_list, node)
		watch_destroy(watch);
	mutex_unlock(&watch_lock);
	/* Only now, since a watch counts on the notifier to hold its module. */
	watch_leave_modules();
}
module_exit(watch_exit);

static int __init watch_init(void)
{
	int err = watch_follow_modules();

	if (err)
		return err;
	kernel_param_lock(THIS_MODULE);
	running = true;
	err = apply(&wanted);
	kernel_param_unlock(THIS_MODULE);
	if (err)
		watch_exit();
	return err;
}
module_init(watch_init);

MODULE_DESCRIPTION("Finds the leaks of unmodified drivers");
MODULE_LICENSE("GPL");
