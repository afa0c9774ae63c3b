/* SPDX-License-Identifier: GPL-2.0 */
/* Real NMIs for tests, with no PMU: an IPI on the NMI vector. Include it once in a module. */
#ifndef _SDEPOT_TEST_NMI_H
#define _SDEPOT_TEST_NMI_H

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>

static void (*test_nmi_fn)(void);

static int test_nmi_handler(unsigned int type, struct pt_regs *regs)
{
	test_nmi_fn();
	return NMI_HANDLED;
}

static inline bool test_nmi_start(void (*fn)(void))
{
	test_nmi_fn = fn;
	return !register_nmi_handler(NMI_LOCAL, test_nmi_handler, 0, KBUILD_MODNAME);
}

static inline void test_nmi_send(int cpu)
{
	preempt_disable();
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	preempt_enable();
}

static inline void test_nmi_stop(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
#else
static inline bool test_nmi_start(void (*fn)(void)) { return false; }
static inline void test_nmi_send(int cpu) {}
static inline void test_nmi_stop(void) {}
#endif

#endif /* _SDEPOT_TEST_NMI_H */
