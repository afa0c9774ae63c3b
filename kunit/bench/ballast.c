// SPDX-License-Identifier: GPL-2.0
/*
 * Writing MiB to "grow" adds that much kernel memory for a scan to read: slab objects on a list,
 * full of pointers to each other and of random words. Writing to "lose" leaks a few allocations.
 */
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <linux/slab.h>

struct weight {
	struct list_head node;
	unsigned long words[510];
};

static LIST_HEAD(weights);

static int grow(const char *text, const struct kernel_param *kp)
{
	struct rnd_state random;
	unsigned int mib, n, i;
	int err = kstrtouint(text, 0, &mib);

	prandom_seed_state(&random, 1);
	for (n = 0; !err && n < mib * (SZ_1M / sizeof(struct weight)); n++, cond_resched()) {
		struct weight *new = kzalloc(sizeof(*new), GFP_KERNEL);

		if (!new)
			return -ENOMEM;
		for (i = 0; i < ARRAY_SIZE(new->words); i += 16) {
			new->words[i] = (unsigned long)weights.next;
			new->words[i + 1] = prandom_u32_state(&random);
		}
		list_add(&new->node, &weights);
	}
	return err;
}
module_param_call(grow, grow, NULL, NULL, 0200);

static int lose(const char *text, const struct kernel_param *kp)
{
	int i;

	for (i = 0; i < 8; i++)
		barrier_data(kmalloc(200, GFP_KERNEL));
	return 0;
}
module_param_call(lose, lose, NULL, NULL, 0200);

MODULE_DESCRIPTION("Kernel memory for a scan to read");
MODULE_LICENSE("GPL");
