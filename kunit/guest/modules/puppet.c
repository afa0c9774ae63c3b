// SPDX-License-Identifier: GPL-2.0
/* Lets a script use the API, on a depot called "puppet": write "COMMAND [N]" to parameter "do". */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "../../helpers/stacks.h"
#include "puppet.h"

static struct sdepot *depot;
static struct device *owner;
static u32 next;

static bool counted;
module_param(counted, bool, 0600);
static sdepot_id_t id, previous_id;
module_param(id, uint, 0400);
module_param(previous_id, uint, 0400);

/* With "counted", a stack is held until two more have been captured. */
noinline void puppet_capture(void)
{
	if (counted)
		sdepot_put(depot, previous_id);
	previous_id = id;
	id = counted ? sdepot_capture_get(depot, 1, GFP_KERNEL) :
		       sdepot_capture(depot, 1, GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(puppet_capture);

/* Save @nr new stacks, or get them. */
static int fill(u32 nr, gfp_t gfp)
{
	for (; nr--; cond_resched()) {
		id = (counted ? get_stack : save_stack)(depot, nth_stack(next), gfp);
		if (id && !id_names(depot, id, nth_stack(next)))
			return -EIO;
		next++;
	}
	return 0;
}

static int verify(void)
{
	struct sdepot_iter iter;
	unsigned long frames[4];
	sdepot_id_t at;

	sdepot_for_each(at, &iter, depot) {
		u32 n = 0, i = sdepot_fetch(depot, at, frames, 4);

		while (i--)
			n = n << 8 | (u8)frames[i];
		if (frames[0] < SZ_2M && !id_names(depot, at, nth_stack(n)))
			return -EIO;
	}
	return 0;
}

/* Allocate until direct reclaim gives up, then free it all. */
static void exhaust_memory(void)
{
	struct page *page, *next;
	LIST_HEAD(pages);

	while ((page = alloc_pages(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN, 3))) {
		list_add(&page->lru, &pages);
		cond_resched();
	}
	list_for_each_entry_safe(page, next, &pages, lru)
		__free_pages(page, 3);
}

static int run(const char *text, const struct kernel_param *kp)
{
	static unsigned long frames[300];
	struct sdepot_iter iter;
	sdepot_id_t at;
	u32 n = 0;

	if (sscanf(text, "create %u", &n) == 1) {
		depot = devm_sdepot_create(owner, "puppet", &(struct sdepot_config){ n });
		id = 0;
		previous_id = 0;
		return PTR_ERR_OR_ZERO(depot);
	} else if (sysfs_streq(text, "destroy")) {
		root_device_unregister(owner);
		owner = root_device_register("puppet");
		depot = NULL;
	} else if (sscanf(text, "fill %u", &n) == 1) {
		return fill(n, GFP_KERNEL);
	} else if (sscanf(text, "fill-atomic %u", &n) == 1) {
		return fill(n, GFP_NOWAIT);
	} else if (sscanf(text, "put-all-but-every %u", &n) == 1) {
		sdepot_for_each(at, &iter, depot)
			if (!n || at % n)
				sdepot_put(depot, at);
	} else if (sscanf(text, "nameless %u", &n) == 1 && n <= ARRAY_SIZE(frames)) {
		memset_l(frames, (unsigned long)depot, n);
		id = sdepot_save(depot, frames, n, GFP_KERNEL);
	} else if (sysfs_streq(text, "capture")) {
		puppet_capture();
	} else if (sysfs_streq(text, "print")) {
		return sdepot_print(depot, id);
	} else if (sysfs_streq(text, "pack")) {
		sdepot_pack(depot);
	} else if (sysfs_streq(text, "exhaust-memory")) {
		exhaust_memory();
	} else if (sysfs_streq(text, "verify")) {
		return verify();
	} else {
		return -EINVAL;
	}
	return 0;
}
module_param_call(do, run, NULL, NULL, 0200);

static int __init puppet_init(void)
{
	owner = root_device_register("puppet");
	return PTR_ERR_OR_ZERO(owner);
}
module_init(puppet_init);

static void __exit puppet_exit(void)
{
	root_device_unregister(owner);
}
module_exit(puppet_exit);

MODULE_DESCRIPTION("Drives a depot for test scripts");
MODULE_LICENSE("GPL");
