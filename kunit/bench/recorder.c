// SPDX-License-Identifier: GPL-2.0
/* Record a corpus: the stack at every 29th function entry. Write 0 to "recorded" to start. */
#include <linux/debugfs.h>
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <sdepot/tracker.h>

#define PERIOD	29
#define EVENTS	250000

static struct sdepot *depot;
static sdepot_id_t events[EVENTS];
static atomic_t calls, recorded = ATOMIC_INIT(EVENTS);
module_param_named(recorded, recorded.counter, int, 0600);

static void on_function(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	sdepot_id_t id;
	int n;

	if (atomic_read(&recorded) == EVENTS || atomic_inc_return(&calls) % PERIOD)
		return;
	/* Leave out this function, and ftrace's helper and trampoline. */
	id = sdepot_capture(depot, 3, GFP_NOWAIT);
	n = id ? atomic_fetch_add_unless(&recorded, 1, EVENTS) : EVENTS;
	if (n < EVENTS)
		events[n] = id;
}

static struct ftrace_ops ops = {
	.func = on_function,
	.flags = FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU,
};

/* A line of frames for each event. */
static int events_show(struct seq_file *seq, void *event)
{
	static unsigned long frames[SDEPOT_MAX_FRAMES];
	int nr = sdepot_fetch(depot, *(sdepot_id_t *)event, frames, ARRAY_SIZE(frames)), i;

	for (i = 0; i < nr; i++)
		seq_printf(seq, "%x%c", (u32)frames[i], i + 1 < nr ? ' ' : '\n');
	return 0;
}

static void *events_start(struct seq_file *seq, loff_t *pos)
{
	if (ops.flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(&ops);
	return *pos < atomic_read(&recorded) ? &events[*pos] : NULL;
}

static void *events_next(struct seq_file *seq, void *event, loff_t *pos)
{
	++*pos;
	return events_start(seq, pos);
}

static void events_stop(struct seq_file *seq, void *event)
{
}

static const struct seq_operations events_sops = {
	.start	= events_start,
	.next	= events_next,
	.stop	= events_stop,
	.show	= events_show,
};
DEFINE_SEQ_ATTRIBUTE(events);

static int __init recorder_init(void)
{
	int err;

	depot = sdepot_create("recorder", NULL);
	err = PTR_ERR_OR_ZERO(depot) ?: register_ftrace_function(&ops);
	if (err)
		sdepot_destroy(depot);
	else
		debugfs_create_file("events", 0400, sdepot_debugfs_dir(depot), NULL, &events_fops);
	return err;
}
module_init(recorder_init);

MODULE_DESCRIPTION("Records stacks for the corpus");
MODULE_LICENSE("GPL");
