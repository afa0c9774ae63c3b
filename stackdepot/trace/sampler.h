/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_SAMPLER_H
#define _SDEPOT_TRACE_SAMPLER_H

#include <linux/sched.h>

int sampler_start(u64 period);
void sampler_stop(void);
void sampler_park_sleeper(struct task_struct *task);

#endif /* _SDEPOT_TRACE_SAMPLER_H */
