// SPDX-License-Identifier: GPL-2.0
/*
 * Threads keep moving the only pointer to each ball between four kinds of memory, which a scan
 * reads at different times. Writing to the parameter "fill" replaces the balls with new ones, and
 * writing to "drop" loses one object of 77 bytes.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#define BALLS	256
#define HANDS	4
#define THREADS	2

static void *static_hand[BALLS];
static void **hands[HANDS];
static struct task_struct *threads[THREADS];

/* Each thread has every THREADS'th ball, and a lock to keep fill() away. */
static struct mutex locks[THREADS];

static unsigned long throws;
module_param(throws, ulong, 0400);

static int juggle(void *data)
{
	unsigned long me = (unsigned long)data;

	while (!kthread_should_stop()) {
		unsigned int to = get_random_u32() % HANDS, ball, from;

		mutex_lock(&locks[me]);
		for (ball = me; ball < BALLS; ball += THREADS) {
			for (from = 0; from < HANDS; from++) {
				void *caught = xchg(&hands[from][ball], NULL);

				if (caught) {
					WRITE_ONCE(hands[to][ball], caught);
					break;
				}
			}
		}
		mutex_unlock(&locks[me]);
		WRITE_ONCE(throws, READ_ONCE(throws) + 1);
		usleep_range(500, 1000);
	}
	return 0;
}

static void free_ball(unsigned int ball)
{
	unsigned int hand;

	for (hand = 0; hand < HANDS; hand++)
		if (hands[hand])
			kfree(xchg(&hands[hand][ball], NULL));
}

static int juggler_fill(const char *unused, const struct kernel_param *kp)
{
	unsigned int ball;

	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EBUSY;
	for (ball = 0; ball < BALLS; ball++) {
		mutex_lock(&locks[ball % THREADS]);
		free_ball(ball);
		static_hand[ball] = kzalloc(100, GFP_KERNEL);
		mutex_unlock(&locks[ball % THREADS]);
	}
	return 0;
}
module_param_call(fill, juggler_fill, NULL, NULL, 0200);

static int juggler_drop(const char *unused, const struct kernel_param *kp)
{
	return kzalloc(77, GFP_KERNEL) ? 0 : -ENOMEM;
}
module_param_call(drop, juggler_drop, NULL, NULL, 0200);

static void juggler_exit(void)
{
	unsigned int i;

	for (i = 0; i < THREADS; i++)
		if (!IS_ERR_OR_NULL(threads[i]))
			kthread_stop(threads[i]);
	for (i = 0; i < BALLS; i++)
		free_ball(i);
	kfree(hands[1]);
	vfree(hands[2]);
	free_page((unsigned long)hands[3]);
}
module_exit(juggler_exit);

static int __init juggler_init(void)
{
	unsigned long i;
	int err;

	hands[0] = static_hand;
	hands[1] = kzalloc(sizeof(static_hand), GFP_KERNEL);
	hands[2] = vzalloc(sizeof(static_hand));
	hands[3] = (void **)get_zeroed_page(GFP_KERNEL);
	err = hands[1] && hands[2] && hands[3] ? 0 : -ENOMEM;
	for (i = 0; i < THREADS && !err; i++) {
		mutex_init(&locks[i]);
		threads[i] = kthread_run(juggle, (void *)i, "juggler/%lu", i);
		err = PTR_ERR_OR_ZERO(threads[i]);
	}
	if (err)
		juggler_exit();
	return err;
}
module_init(juggler_init);

MODULE_DESCRIPTION("Keeps its pointers moving");
MODULE_LICENSE("GPL");
