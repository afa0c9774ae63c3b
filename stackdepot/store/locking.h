/* SPDX-License-Identifier: GPL-2.0 */
/* Assertions of the rules in Documentation/locking.rst, for code that may run in an NMI. */
#ifndef _SDEPOT_STORE_LOCKING_H
#define _SDEPOT_STORE_LOCKING_H

#include <linux/irqflags.h>
#include <linux/lockdep.h>
#include <linux/preempt.h>
#include <linux/rcupdate.h>

/*
 * These ask the CPU and not lockdep, which does not see the notrace forms of RCU's locks,
 * and on some architectures does not follow the interrupt flag into an NMI.
 */
#define sdepot_assert_rcu()		lockdep_assert_once(!preemptible() || rcu_preempt_depth())
#define sdepot_assert_irqs_off()	lockdep_assert_once(irqs_disabled())

#endif /* _SDEPOT_STORE_LOCKING_H */
