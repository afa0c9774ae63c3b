// SPDX-License-Identifier: GPL-2.0
/* The softirq loop is not exported, so find it on the stack of a timer. */
#include <linux/completion.h>
#include <linux/kallsyms.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/timer.h>

#include "irq_boundary.h"

struct sdepot_span sdepot_softirq_loop __read_mostly;

struct sample {
	struct timer_list timer;
	struct completion taken;
	unsigned long frames[12];
	unsigned int nr;
};

static void take_sample(struct timer_list *timer)
{
	struct sample *sample = container_of(timer, struct sample, timer);

	sample->nr = stack_trace_save(sample->frames, ARRAY_SIZE(sample->frames), 0);
	complete(&sample->taken);
}

void __init sdepot_irq_boundary_init(void)
{
	static struct sample sample __initdata;
	char name[KSYM_SYMBOL_LEN];
	unsigned long offset, size;
	unsigned int i;

	init_completion(&sample.taken);
	timer_setup(&sample.timer, take_sample, 0);
	mod_timer(&sample.timer, jiffies);
	wait_for_completion(&sample.taken);
	timer_delete_sync(&sample.timer);

	for (i = 0; i < sample.nr; i++) {
		sprint_symbol(name, sample.frames[i]);
		if ((str_has_prefix(name, "handle_softirqs") ||
		     str_has_prefix(name, "__do_softirq")) &&
		    sscanf(strchrnul(name, '+'), "+%lx/%lx", &offset, &size) == 2) {
			sdepot_softirq_loop =
				(struct sdepot_span){ sample.frames[i] - offset, size };
			return;
		}
	}
}
