// SPDX-License-Identifier: GPL-2.0
#include <linux/fdtable.h>
#include <linux/fs_struct.h>
#include <linux/kernfs.h>
#include <linux/magic.h>
#include <linux/sched/signal.h>

#include "processes.h"

struct walk {
	removed_file_fn fn;
	void *data;
	const struct task_struct *task;
};

/*
 * sysfs and procfs leave a dentry hashed when its file is removed. A removed sysfs node is off its
 * parent's rbtree. procfs shows no such sign, so all its files are visited.
 */
static void visit_dentry(const struct walk *walk, const struct dentry *dentry)
{
	const struct inode *inode = dentry ? d_inode_rcu(dentry) : NULL;
	const struct kernfs_node *node;
	bool in_procfs;

	if (!inode)
		return;
	node = inode->i_sb->s_magic == SYSFS_MAGIC ? inode->i_private : NULL;
	in_procfs = inode->i_sb->s_magic == PROC_SUPER_MAGIC;
	if (d_unlinked(dentry) || in_procfs || (node && !IS_ROOT(dentry) && RB_EMPTY_NODE(&node->rb))) {
		walk->fn(walk->data, walk->task, (unsigned long)dentry, in_procfs);
		walk->fn(walk->data, walk->task, (unsigned long)inode, in_procfs);
	}
}

static int visit_file(const void *walk, struct file *file, unsigned int fd)
{
	visit_dentry(walk, file->f_path.dentry);
	return 0;
}

/* Visit the open files and the working folders of all tasks. */
void processes_visit_removed_files(removed_file_fn fn, void *data)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		const struct walk walk = { fn, data, task };

		task_lock(task);
		if (task == process || task->files != READ_ONCE(process->files))
			iterate_fd(task->files, 0, visit_file, &walk);
		if (task->fs)
			visit_dentry(&walk, READ_ONCE(task->fs->pwd.dentry));
		task_unlock(task);
	}
	rcu_read_unlock();
}
