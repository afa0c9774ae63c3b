// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/opener pairs single_open() with seq_release(), which leaks on each open. Its open function
 * has no ftrace site, and leaves no frame, since it jumps to single_open().
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

static bool mended;
module_param(mended, bool, 0);

static int opener_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, "open\n");
	return 0;
}

static notrace int opener_open(struct inode *inode, struct file *file)
{
	return single_open(file, opener_show, NULL);
}

static int opener_release(struct inode *inode, struct file *file)
{
	return mended ? single_release(inode, file) : seq_release(inode, file);
}

static const struct proc_ops opener_ops = {
	.proc_open	= opener_open,
	.proc_read	= seq_read,
	.proc_release	= opener_release,
};

static int __init opener_init(void)
{
	return proc_create("opener", 0400, NULL, &opener_ops) ? 0 : -ENOMEM;
}
module_init(opener_init);

static void __exit opener_exit(void)
{
	remove_proc_entry("opener", NULL);
}
module_exit(opener_exit);

MODULE_DESCRIPTION("Leaks beneath a tail call that ftrace cannot see");
MODULE_LICENSE("GPL");
