// SPDX-License-Identifier: GPL-2.0
/*
 * An example driver that calls sdepot. Each write to /dev/notes is kept as a note, with
 * the id of the stack that made it, and /proc/notes lists them. In
 * /sys/kernel/debug/sdepot/notes, "lookup" takes the ids, and "allocs" shows the memory.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <sdepot/ledger.h>

struct note {
	struct list_head node;
	sdepot_id_t stack;
	char text[];
};

static struct sdepot_ledger *ledger;
static LIST_HEAD(notes);
static DEFINE_MUTEX(notes_lock);

static noinline int note_add(const char *text)
{
	size_t size = strlen(text) + 1;
	struct note *note = kmalloc(struct_size(note, text, size), GFP_KERNEL);

	if (!note)
		return -ENOMEM;
	sdepot_record(ledger, note, struct_size(note, text, size), GFP_KERNEL);
	note->stack = sdepot_capture(sdepot_ledger_depot(ledger), 0, GFP_KERNEL);
	memcpy(note->text, text, size);

	mutex_lock(&notes_lock);
	list_add_tail(&note->node, &notes);
	mutex_unlock(&notes_lock);
	return 0;
}

static ssize_t notes_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	char text[80] = {};

	if (len >= sizeof(text))
		return -EMSGSIZE;
	if (copy_from_user(text, buf, len))
		return -EFAULT;
	return note_add(strim(text)) ?: len;
}

static int notes_show(struct seq_file *seq, void *unused)
{
	const struct note *note;

	mutex_lock(&notes_lock);
	list_for_each_entry(note, &notes, node)
		seq_printf(seq, "%u %s\n", note->stack, note->text);
	mutex_unlock(&notes_lock);
	return 0;
}

static const struct file_operations notes_fops = {
	.owner	= THIS_MODULE,
	.write	= notes_write,
};

static struct miscdevice notes_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "notes",
	.fops	= &notes_fops,
};

static void notes_free(void)
{
	struct note *note, *next;

	list_for_each_entry_safe(note, next, &notes, node) {
		sdepot_release(ledger, note);
		kfree(note);
	}
	sdepot_ledger_destroy(ledger);
}

static int __init notes_init(void)
{
	int err;

	/* No need to check: without a ledger, nothing is recorded and every id is 0. */
	ledger = sdepot_ledger_create("notes", NULL);

	err = note_add("welcome") ?: misc_register(&notes_device);
	if (err) {
		notes_free();
		return err;
	}
	proc_create_single("notes", 0400, NULL, notes_show);
	return 0;
}
module_init(notes_init);

static void __exit notes_exit(void)
{
	remove_proc_entry("notes", NULL);
	misc_deregister(&notes_device);
	notes_free();
}
module_exit(notes_exit);

MODULE_DESCRIPTION("Example driver for sdepot");
MODULE_LICENSE("GPL");
