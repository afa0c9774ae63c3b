// SPDX-License-Identifier: GPL-2.0
/*
 * The files of Documentation/debugfs.rst. debugfs keeps a depot alive through each
 * open, read and write, but not a release. Lockdown refuses any file that has a
 * write bit, so only "lookup" has one.
 */
#include <linux/ctype.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <sdepot/tracker.h>

#include "../unwind/unwind.h"
#include "debugfs.h"
#include "owner.h"
#include "print.h"
#include "registry.h"

#define HEADING		"id %u\n"
#define BY_ID_SHIFT	20

static_assert(BIT(BY_ID_SHIFT) > SDEPOT_MAX_TEXT);

static struct dentry *root;

#define STAT(field) { #field, offsetof(struct sdepot_stats, field) }
static const struct {
	const char *key;
	size_t offset;
} stat_keys[] = {
	STAT(stacks), STAT(bytes), STAT(max_bytes), STAT(dropped), STAT(truncated),
	STAT(duplicates), STAT(refills), STAT(unloaded), STAT(names_lost), STAT(unused),
	STAT(reclaimed), STAT(saturated), STAT(extra_puts),
};

#define SUMMARY_KEYS 6	/* the summary shows only the first keys, to fit a line */

static_assert(ARRAY_SIZE(stat_keys) == sizeof(struct sdepot_stats) / sizeof(u64));

static u64 stat_value(const struct sdepot_stats *stats, size_t i)
{
	return *(const u64 *)((const void *)stats + stat_keys[i].offset);
}

static int summary_show(struct seq_file *seq, void *unused)
{
	struct sdepot_stats stats;
	struct sdepot *depot;
	size_t i;

	seq_printf(seq, "%-16s", "name");
	for (i = 0; i < SUMMARY_KEYS; i++)
		seq_printf(seq, " %10s", stat_keys[i].key);
	seq_putc(seq, '\n');

	if (mutex_lock_killable(&sdepot_registry_lock))
		return -EINTR;
	list_for_each_entry(depot, &sdepot_registry, node) {
		sdepot_read_stats(depot, &stats);
		seq_printf(seq, "%-16s", depot->name);
		for (i = 0; i < SUMMARY_KEYS; i++)
			seq_printf(seq, " %10llu", stat_value(&stats, i));
		seq_putc(seq, '\n');
	}
	mutex_unlock(&sdepot_registry_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(summary);

void sdepot_debugfs_show_stats(struct seq_file *seq, struct sdepot *depot)
{
	struct sdepot_stats stats;
	size_t i;

	sdepot_read_stats(depot, &stats);
	for (i = 0; i < ARRAY_SIZE(stat_keys); i++)
		seq_printf(seq, "%s: %llu\n", stat_keys[i].key, stat_value(&stats, i));
	seq_printf(seq, "fast_unwind: %d\n", sdepot_unwind_is_fast());
}

static int stats_show(struct seq_file *seq, void *unused)
{
	struct sdepot *depot = seq->private;
	struct sdepot_owner *owner = sdepot_owner_of(depot);

	sdepot_debugfs_show_stats(seq, depot);
	if (READ_ONCE(depot->more_stats))
		depot->more_stats(seq);
	return owner ? owner->show_stats(owner, seq) : 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int unwinder_show(struct seq_file *seq, void *unused)
{
	struct sdepot_unwind_stats stats = sdepot_unwind_read_stats();

	seq_printf(seq, "fast_unwind: %d\nframes: %lu\nfallbacks: %lu\n", sdepot_unwind_is_fast(),
		   stats.frames, stats.fallbacks);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(unwinder);

/* The position in "stacks" is a slot, so that each read resumes in constant time. */
static void *stacks_at(struct sdepot_iter *iter, loff_t *pos)
{
	sdepot_id_t id;

	iter->next = min_t(loff_t, *pos, iter->end);
	id = sdepot_iter_next(iter);
	if (id)
		*pos = iter->next - 1;
	return (void *)(unsigned long)id;
}

static void *stacks_start(struct seq_file *seq, loff_t *pos)
{
	struct sdepot_iter *iter = seq->private;

	if (!*pos)
		sdepot_iter_start(iter, file_inode(seq->file)->i_private);
	return stacks_at(iter, pos);
}

static void *stacks_next(struct seq_file *seq, void *id, loff_t *pos)
{
	++*pos;
	cond_resched();
	return stacks_at(seq->private, pos);
}

static void stacks_stop(struct seq_file *seq, void *id)
{
}

static int show_stack(struct seq_file *seq, sdepot_id_t id)
{
	seq_printf(seq, HEADING, id);
	return sdepot_seq_print(seq, file_inode(seq->file)->i_private, id, 0);
}

static int stacks_show(struct seq_file *seq, void *id)
{
	if (show_stack(seq, (unsigned long)id))
		return SEQ_SKIP;
	seq_putc(seq, '\n');
	return 0;
}

static const struct seq_operations stacks_ops = {
	.start	= stacks_start,
	.next	= stacks_next,
	.stop	= stacks_stop,
	.show	= stacks_show,
};

static int stacks_open(struct inode *inode, struct file *file)
{
	return seq_open_private(file, &stacks_ops, sizeof(struct sdepot_iter));
}

static const struct file_operations stacks_fops = {
	.owner		= THIS_MODULE,
	.open		= stacks_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= seq_release_private,
};

/*
 * Reading "lookup" answers the last write to the same open file. If there was none, it
 * answers the last write to any open file of that depot. The answer is an id, the error of
 * that write, or 0 if nothing was written.
 */
static DEFINE_MUTEX(lookup_lock);

static int lookup_show(struct seq_file *seq, void *unused)
{
	const struct sdepot *depot = file_inode(seq->file)->i_private;
	s64 *mine = seq->private, answer;

	mutex_lock(&lookup_lock);
	answer = *mine ?: depot->last_lookup;
	*mine = answer;
	mutex_unlock(&lookup_lock);

	if (answer <= 0)
		return answer ?: -ENODATA;
	return show_stack(seq, answer);
}

static s64 parse_id(struct sdepot *depot, const char *text)
{
	/* Not base 0, to which a leading zero means octal. */
	unsigned int base = text[0] == '0' && tolower(text[1]) == 'x' ? 16 : 10;
	sdepot_id_t id;
	int err = kstrtou32(text, base, &id) ?: sdepot_fetch(depot, id, NULL, 0);

	return err ?: (s64)id;
}

static ssize_t lookup_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	struct sdepot *depot = file_inode(file)->i_private;
	s64 *mine = ((struct seq_file *)file->private_data)->private;
	char *copy = len > PAGE_SIZE ? ERR_PTR(-E2BIG) : memdup_user_nul(buf, len);
	s64 answer = PTR_ERR_OR_ZERO(copy);
	bool blank = false;

	if (!answer) {
		bool has_nul = strlen(copy) != len;
		const char *text = strim(copy);

		blank = !*text && !has_nul;
		answer = has_nul ? -EINVAL : parse_id(depot, text);
		kfree(copy);
	}

	mutex_lock(&lookup_lock);
	/* Shells write a line at a time, so ignore an empty line after an id. */
	if (blank && *mine) {
		answer = 0;
	} else {
		*mine = answer;
		depot->last_lookup = answer;
	}
	mutex_unlock(&lookup_lock);
	*pos = 0;
	return answer < 0 ? answer : len;
}

static int lookup_open(struct inode *inode, struct file *file)
{
	s64 *answer = kzalloc(sizeof(*answer), GFP_KERNEL);
	int err = answer ? single_open(file, lookup_show, answer) : -ENOMEM;

	if (err)
		kfree(answer);
	return err;
}

static int lookup_release(struct inode *inode, struct file *file)
{
	kfree(((struct seq_file *)file->private_data)->private);
	return single_release(inode, file);
}

static const struct file_operations lookup_fops = {
	.owner		= THIS_MODULE,
	.open		= lookup_open,
	.read		= seq_read,
	.write		= lookup_write,
	.llseek		= seq_lseek,
	.release	= lookup_release,
};

/* A lookup that needs no write: the file position carries the id. */
static ssize_t by_id_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	struct sdepot *depot = file_inode(file)->i_private;
	loff_t offset = *pos & (BIT(BY_ID_SHIFT) - 1);
	u64 id = *pos >> BY_ID_SHIFT;
	ssize_t ret;
	char *text;
	int at;

	ret = id > U32_MAX ? -ERANGE : sdepot_fetch(depot, id, NULL, 0);
	if (ret)
		return ret;
	text = kvmalloc(SDEPOT_MAX_TEXT, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	at = sprintf(text, HEADING, (sdepot_id_t)id);
	ret = sdepot_snprint(depot, id, text + at, SDEPOT_MAX_TEXT - at);
	if (ret >= 0)
		ret = simple_read_from_buffer(buf, len, &offset, text, at + ret);
	if (ret > 0)
		*pos += ret;
	kvfree(text);
	return ret;
}

static const struct file_operations by_id_fops = {
	.owner	= THIS_MODULE,
	.read	= by_id_read,
	.llseek	= default_llseek,
};

void sdepot_debugfs_add(struct sdepot *depot)
{
	depot->dir = debugfs_create_dir(depot->name, root);
	debugfs_create_file("stats", 0400, depot->dir, depot, &stats_fops);
	debugfs_create_file("stacks", 0400, depot->dir, depot, &stacks_fops);
	debugfs_create_file("lookup", 0600, depot->dir, depot, &lookup_fops);
	debugfs_create_file("by_id", 0400, depot->dir, depot, &by_id_fops);
}

/**
 * sdepot_debugfs_dir() - The folder of a depot, for more files.
 * @depot: The depot.
 *
 * Context: Any.
 * Return: The folder, which is removed with all its files when @depot is destroyed.
 */
struct dentry *sdepot_debugfs_dir(struct sdepot *depot)
{
	return depot->dir;
}
EXPORT_SYMBOL_GPL(sdepot_debugfs_dir);

/**
 * sdepot_debugfs_add_stats() - Add ``key: integer`` lines to a depot's ``stats``.
 * @depot: The depot, which must be destroyed before the caller's module unloads.
 * @show: Writes them. It may sleep.
 *
 * Context: Any, once.
 */
void sdepot_debugfs_add_stats(struct sdepot *depot, void (*show)(struct seq_file *seq))
{
	WRITE_ONCE(depot->more_stats, show);
}
EXPORT_SYMBOL_GPL(sdepot_debugfs_add_stats);

void sdepot_debugfs_remove(struct sdepot *depot)
{
	debugfs_remove(depot->dir);
}

void sdepot_debugfs_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("stats", 0400, root, NULL, &summary_fops);
	debugfs_create_file("unwinder", 0400, root, NULL, &unwinder_fops);
}

void sdepot_debugfs_exit(void)
{
	debugfs_remove(root);
}
