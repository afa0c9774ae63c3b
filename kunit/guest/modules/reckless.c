// SPDX-License-Identifier: GPL-2.0
/*
 * A driver that misbehaves on request: in its init, in its exit, or at a write to /proc/reckless.
 * Each letter of a request is one action of act().
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

static char *at_init = "", *at_exit = "";
module_param(at_init, charp, 0);
module_param(at_exit, charp, 0);

static int *nowhere;

static void flood_log(void)
{
	int i;

	for (i = 0; i < 3000; i++)
		pr_info("%0100d\n", i);
}

static noinline void act(const char *request)
{
	for (; *request; request++) {
		switch (*request) {
		case 'w':
			WARN(1, "planted near %lx\n", (unsigned long)request);
			break;
		case 'o':
			WRITE_ONCE(*READ_ONCE(nowhere), 1);
			break;
		case 'f':
			flood_log();
			break;
		case 'h':
			for (;;)
				schedule_timeout_idle(HZ);
		case 't':
			pr_warn("WARNING: only text\n");
			break;
		}
	}
}

static ssize_t reckless_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char request[8] = {};

	if (copy_from_user(request, from, min(len, sizeof(request) - 1)))
		return -EFAULT;
	act(request);
	return len;
}

static const struct proc_ops reckless_ops = { .proc_write = reckless_write };

static int __init reckless_init(void)
{
	pr_info(KBUILD_MODNAME ": loaded\n");
	act(at_init);
	return proc_create(KBUILD_MODNAME, 0200, NULL, &reckless_ops) ? 0 : -ENOMEM;
}
module_init(reckless_init);

static void __exit reckless_exit(void)
{
	act(at_exit);
	remove_proc_entry(KBUILD_MODNAME, NULL);
}
module_exit(reckless_exit);

MODULE_DESCRIPTION("Warns, oopses and hangs, for tests");
MODULE_LICENSE("GPL");
