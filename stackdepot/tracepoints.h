/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching to tracepoints by name, since most are not exported. Not part of the core. */
#ifndef _SDEPOT_TRACEPOINTS_H
#define _SDEPOT_TRACEPOINTS_H

#include <linux/tracepoint.h>

struct tracepoint_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;	/* while attached */
};

/* The probe is on_@name(). Attaching by name checks no types, so check them here. */
#define TRACEPOINT(name) \
	{ #name, (void *)on_##name + 0 * sizeof((check_trace_callback_type_##name(on_##name), 0)) }

static inline void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct tracepoint_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

/* No probe is still running when this returns. */
static inline void detach_tracepoints(struct tracepoint_hook *hook, size_t nr)
{
	for (; nr--; hook++) {
		if (hook->tracepoint)
			tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
		hook->tracepoint = NULL;
	}
	tracepoint_synchronize_unregister();
}

/* After an error, the caller must still detach: some may have been attached. */
static inline int attach_tracepoints(struct tracepoint_hook *hook, size_t nr)
{
	for (; nr--; hook++) {
		int err = -ENOENT;

		for_each_kernel_tracepoint(match_tracepoint, hook);
		if (hook->tracepoint)
			err = tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
		if (err) {
			pr_err("cannot attach to the tracepoint %s: %pe\n", hook->name,
			       ERR_PTR(err));
			hook->tracepoint = NULL;
			return err;
		}
	}
	return 0;
}

#endif /* _SDEPOT_TRACEPOINTS_H */
