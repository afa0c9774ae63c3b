// SPDX-License-Identifier: GPL-2.0
/*
 * Writing to "lose" loses objects whose addresses stay behind where they hold nothing: in the
 * stacks of threads that have ended, in the pages that kfree_rcu() has used, and in freed per-CPU
 * memory. It keeps others in per-CPU memory that takes the place of some that was freed.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>

#define THREADS	8
#define COUNT	32
#define SIZE	3000

struct echo {
	struct rcu_head rcu;
	char rest[SIZE - sizeof(struct rcu_head)];
};

/* The pointer lies deeper than the thread's exit will reach. */
static noinline int echoes_on_stack(void *done)
{
	void *deep[100] = { kmalloc(77, GFP_KERNEL) };

	barrier_data(deep);
	kthread_complete_and_exit(done, 0);
}

/* Return whether the new object has the address of an old one. It is freed if not. */
static noinline bool echoes_in_batch(const unsigned long *old, struct echo **others)
{
	struct echo *new = kmalloc(sizeof(*new), GFP_KERNEL | __GFP_NOFAIL);
	int i;

	for (i = 0; i < COUNT; i++)
		if (old[i] == ~(unsigned long)new)
			return true;
	new->rcu.next = (void *)*others;
	*others = new;
	return false;
}

static bool lose_one_from_batch(void)
{
	struct echo *others = NULL, *echo;
	unsigned long old[COUNT];
	bool found = false;
	int i;

	for (i = 0; i < COUNT; i++) {
		echo = kmalloc(sizeof(*echo), GFP_KERNEL | __GFP_NOFAIL);
		old[i] = ~(unsigned long)echo;
		kfree_rcu(echo, rcu);
	}
	/* The kernel can put a batch off for five seconds. */
	for (i = 0; i < 2000 && !found; i++) {
		if (!(i % 8))
			msleep(40);
		found = echoes_in_batch(old, &others);
	}
	while ((echo = others)) {
		others = (void *)echo->rcu.next;
		kfree(echo);
	}
	return found;
}

static noinline void echoes_in_percpu(void)
{
	void * __percpu *slots = __alloc_percpu(COUNT * sizeof(void *), sizeof(void *));

	if (slots)
		this_cpu_write(slots[COUNT - 1], kmalloc(77, GFP_KERNEL));
	free_percpu(slots);
}

static noinline void echoes_kept(void)
{
	static void * __percpu *kept[COUNT];
	int i;

	for (i = 0; i < COUNT; i++) {
		free_percpu(alloc_percpu(void *));
		kept[i] = alloc_percpu(void *);
		if (kept[i])
			this_cpu_write(*kept[i], kmalloc(77, GFP_KERNEL));
	}
	barrier_data(kept);
}

static int lose(const char *unused, const struct kernel_param *kp)
{
	DECLARE_COMPLETION_ONSTACK(done);
	int i;

	if (!lose_one_from_batch())
		return -EAGAIN;
	for (i = 0; i < THREADS; i++) {
		if (IS_ERR(kthread_run(echoes_on_stack, &done, "echoes")))
			return -ENOMEM;
		wait_for_completion(&done);
	}
	echoes_kept();
	echoes_in_percpu();
	return 0;
}
module_param_call(lose, lose, NULL, NULL, 0200);

MODULE_DESCRIPTION("Loses objects that stale pointers still lead to");
MODULE_LICENSE("GPL");
