// SPDX-License-Identifier: GPL-2.0
/* A recording's life. Its settings are parameters, which lockdown leaves writable. */
#include <linux/debugfs.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ring_buffer.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "buffer.h"
#include "trace.h"

#define MAX_HZ		10000
#define MAX_PIDS	64
#define TEXTS_BYTES	SZ_8M	/* so that their ids stay below LABEL_LIMIT */

struct sdepot *trace_depot;
DEFINE_MUTEX(trace_lock);
struct recording __rcu *trace_active;
DEFINE_PER_CPU(unsigned long, trace_counters[NR_COUNTERS]);
DEFINE_STATIC_KEY_FALSE(sdepot_recording);
EXPORT_SYMBOL_GPL(sdepot_recording);

static char ledger[SDEPOT_MAX_NAME + 3];
module_param_string(ledger, ledger, sizeof(ledger), 0600);
MODULE_PARM_DESC(ledger, "The watch whose allocations to record, such as watch.e1000e");
static int pids[MAX_PIDS], nr_pids;
module_param_array(pids, int, &nr_pids, 0600);
MODULE_PARM_DESC(pids, "Tasks to record, with commas between; 0 for none");
static unsigned int features = SDEPOT_ALL_FEATURES;
module_param(features, uint, 0600);
MODULE_PARM_DESC(features, "For tasks that no driver registered: 1 sampling, 2 markers, 4 CPU use, 8 labels");
static unsigned int hz = 250;
module_param(hz, uint, 0600);
MODULE_PARM_DESC(hz, "Samples a second, up to 10000 (default: 250)");
static unsigned int buffer_kib;
module_param(buffer_kib, uint, 0600);
MODULE_PARM_DESC(buffer_kib, "Each CPU's buffer (default: a share of 128 MiB)");

/* 0 if the machine cannot spare what was asked for. */
static unsigned long buffer_bytes(void)
{
	u64 share = div_u64((u64)totalram_pages() << PAGE_SHIFT, num_online_cpus());

	if (buffer_kib)
		return (u64)buffer_kib << 10 <= share / 2 ? (unsigned long)buffer_kib << 10 : 0;
	return min_t(u64, clamp(SZ_128M / num_online_cpus(), SZ_2M + 0U, SZ_64M + 0U), share / 8);
}

static int prepare(struct recording *rec)
{
	const char *name = skip_spaces(ledger);
	int err = 0, i;

	if (!hz || hz > MAX_HZ || features & ~SDEPOT_ALL_FEATURES || !buffer_bytes())
		return -ERANGE;
	rec->period = NSEC_PER_SEC / hz;
	rec->features = features;
	rec->adopts = *name;
	rec->observer.notify = emit_change;
	rec->texts = sdepot_create("trace.labels", &(struct sdepot_config){ TEXTS_BYTES });
	if (IS_ERR(rec->texts))
		return PTR_ERR(rec->texts);
	rec->cpus = alloc_percpu(struct cpu_state);
	if (!rec->cpus)
		return -ENOMEM;
	rec->buffer = buffer_alloc(buffer_bytes());
	if (IS_ERR(rec->buffer))
		return PTR_ERR(rec->buffer);
	for (i = 0; !err && i < nr_pids; i++)
		err = pids[i] ? tasks_add_pid(pids[i], features) : 0;
	return err ?: *name ? sdepot_observe(&rec->observer, name) : 0;
}

/* There is one at a time. */
struct recording *recording_start(void)
{
	struct recording *rec = kzalloc(sizeof(*rec), GFP_KERNEL);
	int err = -EBUSY;

	if (!rec)
		return ERR_PTR(-ENOMEM);
	kernel_param_lock(THIS_MODULE);
	mutex_lock(&trace_lock);
	if (!rcu_access_pointer(trace_active)) {
		err = prepare(rec) ?: sampler_start(rec->period);
		if (err)
			tasks_dismiss();
	}
	if (!err) {
		tasks_reset();
		rec->start = ktime_get_mono_fast_ns();
		rcu_assign_pointer(trace_active, rec);
		tasks_announce(rec);
		static_branch_enable(&sdepot_recording);
	}
	mutex_unlock(&trace_lock);
	kernel_param_unlock(THIS_MODULE);
	if (!err)
		return rec;
	recording_free(rec);
	/* The name of the labels' depot is taken until the last recording's reader has left. */
	return ERR_PTR(err == -EEXIST ? -EBUSY : err);
}

/* Once this returns, no event is added to @rec, or with NULL to any. */
void recording_stop(struct recording *rec)
{
	struct recording *active;

	mutex_lock(&trace_lock);
	active = rcu_dereference_protected(trace_active, lockdep_is_held(&trace_lock));
	if (active && (!rec || rec == active)) {
		static_branch_disable(&sdepot_recording);
		RCU_INIT_POINTER(trace_active, NULL);
		sampler_stop();
		synchronize_rcu();
		tasks_dismiss();
	}
	mutex_unlock(&trace_lock);
}

void recording_free(struct recording *rec)
{
	sdepot_unobserve(&rec->observer);
	if (!IS_ERR_OR_NULL(rec->buffer))
		ring_buffer_free(rec->buffer);
	free_percpu(rec->cpus);
	sdepot_destroy(rec->texts);
	kfree(rec);
}

static int set_stop(const char *text, const struct kernel_param *kp)
{
	recording_stop(NULL);
	return 0;
}
module_param_call(stop, set_stop, NULL, NULL, 0200);
MODULE_PARM_DESC(stop, "Write anything to end the recording; its reader gets the rest, then end of file");

static void show_stats(struct seq_file *seq)
{
	static const char * const keys[NR_COUNTERS] = {
		[EVENTS] = "events", [LOST] = "lost_events", [SAMPLES] = "samples",
		[REPEATED] = "repeated_samples", [TASKS_MISSED] = "tasks_missed",
		[LABELS_MISSED] = "labels_missed",
	};
	unsigned int i, cpu;

	seq_printf(seq, "recording: %d\n", !!rcu_access_pointer(trace_active));
	for (i = 0; i < NR_COUNTERS; i++) {
		unsigned long sum = 0;

		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu(trace_counters[i], cpu));
		seq_printf(seq, "%s: %lu\n", keys[i], sum);
	}
}

static int __init trace_module_init(void)
{
	int err;

	trace_depot = sdepot_create("trace", NULL);
	err = PTR_ERR_OR_ZERO(trace_depot) ?: tasks_init();
	if (err) {
		sdepot_destroy(trace_depot);
		return err;
	}
	sdepot_debugfs_add_stats(trace_depot, show_stats);
	debugfs_create_file("events", 0400, sdepot_debugfs_dir(trace_depot), NULL, &events_fops);
	return 0;
}
module_init(trace_module_init);

/* An open "events" pins us, so nothing is recording. */
static void __exit trace_module_exit(void)
{
	tasks_exit();
	sdepot_destroy(trace_depot);
}
module_exit(trace_module_exit);

MODULE_DESCRIPTION("A timeline of a driver's tasks and allocations");
MODULE_LICENSE("GPL");
