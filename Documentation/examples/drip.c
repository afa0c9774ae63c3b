// SPDX-License-Identifier: GPL-2.0
/*
 * An example driver that knows nothing of sdepot, and has a common bug. /dev/drip takes
 * a number, and writing anything else leaks.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>

static unsigned int rate;

static ssize_t drip_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	char *text = memdup_user_nul(buf, min_t(size_t, len, 80));

	if (IS_ERR(text))
		return PTR_ERR(text);
	if (kstrtouint(text, 0, &rate))
		return -EINVAL;	/* the leak */
	kfree(text);
	return len;
}

static const struct file_operations drip_fops = {
	.owner	= THIS_MODULE,
	.write	= drip_write,
};

static struct miscdevice drip_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "drip",
	.fops	= &drip_fops,
};
module_misc_device(drip_device);

MODULE_DESCRIPTION("Example driver with a leak");
MODULE_LICENSE("GPL");
