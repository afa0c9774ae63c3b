// SPDX-License-Identifier: GPL-2.0
/* The watcher's controls. They are parameters, which lockdown leaves writable. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "evidence/scan.h"
#include "lifecycle.h"

#define MAX_WATCHES	32
#define SEPARATORS	", \t\r\n"

struct names {
	unsigned int nr;
	struct watch_request each[MAX_WATCHES + 1];	/* the last is room to parse one too many */
};

static unsigned int max_mib = 256;
module_param(max_mib, uint, 0600);
MODULE_PARM_DESC(max_mib, "The budget for each new watch's entries, 32 bytes each (default: 256)");
static unsigned int reserve = 65536;
module_param(reserve, uint, 0600);
MODULE_PARM_DESC(reserve, "Entries that each new watch keeps ready for a burst (default: 65536)");

/*
 * The kernel's lock on our parameters covers these, and serializes all calls into lifecycle.c.
 * The kernel sets parameters before it calls init.
 */
static struct names wanted;
static bool running;

static int parse_name(char *name, const char *word, size_t len)
{
	size_t i;

	if (len > 3 && !strncasecmp(word + len - 3, ".ko", 3))
		len -= 3;
	if (len >= MODULE_NAME_LEN)
		return -ENAMETOOLONG;
	for (i = 0; i < len; i++) {
		name[i] = word[i] == '-' ? '_' : word[i];
		if (!isascii(name[i]) || !(isalnum(name[i]) || name[i] == '_' ||
					   (name[i] == '.' && i) ||
					   (name[i] == '*' && len == 1)))
			break;
	}
	if (!len || i < len) {
		pr_err("'%*pE' is not a module's name\n", (int)len, word);
		return -EINVAL;
	}
	if (!strcasecmp(name, KBUILD_MODNAME)) {
		pr_err("the watcher is on every stack that it sees, so it cannot watch itself\n");
		return -EINVAL;
	}
	return 0;
}

/* What follows an @: the pid of the user's command, as the writer sees it, or 0. */
static int parse_command(struct watch_request *request, const char *word, size_t len)
{
	const struct task_struct *task;
	char digits[16] = {};
	int pid;

	memcpy(digits, word, min(len, sizeof(digits) - 1));
	if (kstrtoint(digits, strncasecmp(digits, "0x", 2) ? 10 : 16, &pid) || pid < 0) {
		pr_err("'%*pE' is not a pid\n", (int)len, word);
		return -EINVAL;
	}
	request->exactly = true;
	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	request->command = task ? task->tgid : 0;
	rcu_read_unlock();
	return pid && !task ? -ESRCH : 0;
}

static int parse_scope(struct watch_request *request, const char *word, size_t len)
{
	static const char * const scopes[] = {
		[SCOPE_LOST] = "lost", [SCOPE_PINS] = "pins", [SCOPE_DEVICE] = "device",
		[SCOPE_DRIVER] = "driver",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(scopes); i++) {
		if (strlen(scopes[i]) == len && !strncasecmp(scopes[i], word, len)) {
			request->scope = i;
			return 0;
		}
	}
	pr_err("'%*pE' is none of lost, pins, device and driver\n", (int)len, word);
	return -EINVAL;
}

/* NAME[+NAME...][@PID][:SCOPE], up to the next separator. */
static int parse_request(struct watch_request *request, const char *word)
{
	char sign = '+';
	int err = 0;

	*request = (struct watch_request){};
	while (!err && sign && strchr("+@:", sign)) {
		size_t len = strcspn(word, "+@:" SEPARATORS);

		if (sign == '@')
			err = parse_command(request, word, len);
		else if (sign == ':')
			err = parse_scope(request, word, len);
		else if (request->nr == MAX_MEMBERS)
			err = -E2BIG;
		else
			err = parse_name(request->names[request->nr++], word, len);
		sign = word[len];
		word += len + 1;
	}
	if (request->nr > 1 && !strcmp(request->names[0], WATCH_ALL))
		return -EINVAL;
	return err ?: request->scope >= SCOPE_DEVICE && !request->command ? -EINVAL : 0;
}

static int add_name(struct names *names, const char *word)
{
	struct watch_request *new = &names->each[names->nr];
	int err = parse_request(new, word);
	unsigned int i;

	if (err)
		return err;
	for (i = 0; i < names->nr; i++)
		if (!strcmp(names->each[i].names[0], new->names[0]))
			return 0;
	if (names->nr == MAX_WATCHES)
		return -E2BIG;
	names->nr++;
	return 0;
}

static int parse(struct names *names, const char *text)
{
	int err = 0;

	names->nr = 0;
	while (!err && *(text += strspn(text, SEPARATORS))) {
		err = add_name(names, text);
		text += strcspn(text, SEPARATORS);
	}
	return err;
}

static struct watch *find(const struct watch_request *request)
{
	return watch_find(request->names[0], request->exactly);
}

static bool listed(const struct names *names, const struct watch *watch)
{
	unsigned int i;

	for (i = 0; i < names->nr; i++)
		if (find(&names->each[i]) == watch)
			return true;
	return false;
}

static int start_afresh(const struct watch_request *request)
{
	return watch_start(request, (struct sdepot_ledger_config){
		.max_bytes = min_t(u64, (u64)max_mib << 20, SIZE_MAX), .reserve = reserve });
}

static int apply(const struct names *names)
{
	struct watch *watch;
	unsigned int i;
	int err = 0;

	for_each_watch(watch)
		if (watch->is_active && !listed(names, watch) &&
		    sdepot_ledger_is_observed(watch->ledger))
			return -EBUSY;
	/* Starting first keeps the hooks attached, which is slow to redo. */
	for (i = 0; !err && i < names->nr; i++) {
		watch = find(&names->each[i]);
		/* One that was stopped has missed frees since. */
		if (!watch || !watch->is_active)
			err = start_afresh(&names->each[i]);
	}
	for_each_watch(watch)
		if (!err && !listed(names, watch))
			err = watch_stop(watch);
	return err;
}

static int set_modules(const char *text, const struct kernel_param *kp)
{
	return parse(&wanted, text) ?: running ? apply(&wanted) : 0;
}

static int get_modules(char *buf, const struct kernel_param *kp)
{
	struct watch *watch;
	int len = 0;

	for_each_watch(watch)
		if (watch->is_active)
			len += scnprintf(buf + len, PAGE_SIZE - len, "%s%s", len ? "," : "",
					 watch_name(watch));
	return len + scnprintf(buf + len, PAGE_SIZE - len, "\n");
}
module_param_call(modules, set_modules, get_modules, NULL, 0600);
MODULE_PARM_DESC(modules, "The modules to watch, loaded or not, with commas between; * is the whole kernel; NAME@PID also judges what that process and its children lose");

static int apply_to_named(const char *text, int (*fn)(struct watch *watch, enum watch_scope scope))
{
	int err = running ? parse(&wanted, text) : -EINVAL;
	unsigned int i;

	for (i = 0; !err && i < wanted.nr; i++) {
		struct watch *watch = find(&wanted.each[i]);

		err = watch ? fn(watch, wanted.each[i].scope) : -ENOENT;
	}
	return err;
}

static int clear(struct watch *watch, enum watch_scope unused)
{
	if (sdepot_ledger_is_observed(watch->ledger))
		return -EBUSY;
	if (!watch->is_active) {
		watch_destroy(watch);
		return 0;
	}
	watch->request.exactly |= watch->members->exactly && watch->request.nr == 1;
	return start_afresh(&watch->request);
}

static int set_clear(const char *text, const struct kernel_param *kp)
{
	return apply_to_named(text, clear);
}
module_param_call(clear, set_clear, NULL, NULL, 0200);
MODULE_PARM_DESC(clear, "Write modules' names to drop their results; any that is watched starts afresh");

static int set_scan(const char *text, const struct kernel_param *kp)
{
	return apply_to_named(text, watch_scan);
}
module_param_call(scan, set_scan, NULL, NULL, 0200);
MODULE_PARM_DESC(scan, "Write watched modules' names, or *, to have what is lost so far judged");

/* SITE is eight hex digits, and :N after it means the Nth call from there. */
static int parse_failure(struct fail_request *request, char *word)
{
	const char *site = strsep(&word, ":");

	*request = (struct fail_request){ .nth = 1 };
	if (!strcasecmp(site, "off"))
		return 0;
	request->mode = strcasecmp(site, "learn") ? FAIL_ONE : FAIL_LEARN;
	if (request->mode == FAIL_ONE &&
	    (kstrtou32(site, 16, &request->site) || (word && kstrtou32(word, 10, &request->nth))))
		return -EINVAL;
	return 0;
}

static int set_fail(const char *text, const struct kernel_param *kp)
{
	struct fail_request request;
	struct watch *watch;
	char word[32];
	int err;

	text = skip_spaces(text);
	if (!running || sscanf(text + strcspn(text, SEPARATORS), "%31s", word) != 1)
		return -EINVAL;
	err = parse_request(wanted.each, text) ?: parse_failure(&request, word);
	if (err)
		return err;
	watch = find(wanted.each);
	return watch ? watch_fail(watch, request) : -ENOENT;
}
module_param_call(fail, set_fail, NULL, NULL, 0200);
MODULE_PARM_DESC(fail, "Write a watch's name and then learn, off, or the site of a call that is to fail");

static void watch_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	running = false;
	lifecycle_exit();
	kernel_param_unlock(THIS_MODULE);
}
module_exit(watch_exit);

static int __init watch_init(void)
{
	int err = lifecycle_init();

	if (err)
		return err;
	scan_init();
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
