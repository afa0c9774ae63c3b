// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping a recording. Its settings are parameters, which lockdown leaves
 * writable.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ring_buffer.h>
#include <linux/slab.h>

#include "allocations.h"
#include "buffer.h"
#include "recording.h"
#include "sampler.h"
#include "tasks.h"

#define MAX_HZ		10000
#define MAX_PIDS	64
#define TEXTS_BYTES	SZ_8M	/* so that their ids stay below LABEL_LIMIT */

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

	lockdep_assert_held(&trace_lock);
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

/* Return -EBUSY while another recording exists. */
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

/* Stop @rec, or with NULL whichever is active. No event is added after this returns. */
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
