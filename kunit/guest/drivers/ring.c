// SPDX-License-Identifier: GPL-2.0
/* Each write to the parameter "turn" replaces all of a large ring, and leaks a small note. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

static void *ring[64], *spare_memory, *name, *note;
static bool spare;
module_param(spare, bool, 0);

static noinline void *ring_buffer_new(void)
{
	return kmalloc(2048, GFP_KERNEL);
}

static noinline void ring_refill(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ring); i++) {
		kfree(ring[i]);
		ring[i] = ring_buffer_new();
	}
}

static __always_inline void ring_note(void)
{
	WRITE_ONCE(note, kzalloc(48, GFP_KERNEL));
}

static int ring_turn(const char *text, const struct kernel_param *kp)
{
	ring_refill();
	ring_note();
	return 0;
}
module_param_call(turn, ring_turn, NULL, NULL, 0200);

static int __init ring_init(void)
{
	name = kstrdup(THIS_MODULE->name, GFP_KERNEL);
	if (spare)
		spare_memory = vmalloc(PAGE_SIZE);
	ring_refill();
	return 0;
}
module_init(ring_init);

static void __exit ring_exit(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ring); i++)
		kfree(ring[i]);
	vfree(spare_memory);
	kfree(name);
}
module_exit(ring_exit);

MODULE_DESCRIPTION("A ring that turns over, beside a slow leak");
MODULE_LICENSE("GPL");
