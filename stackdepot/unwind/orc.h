/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cache of the kernel's unwind rules. The rule for a return address is valid for as long
 * as its code is loaded. It fits in one word with the address, so the cache needs no lock.
 * Callers keep preemption off.
 */
#ifndef _SDEPOT_ORC_H
#define _SDEPOT_ORC_H

#include <linux/hash.h>
#include <linux/types.h>

struct module;

#define SDEPOT_RULE_BITS 14

/* Every kind but the first makes a stride that is longer than any stack. */
enum sdepot_rule_kind {
	SDEPOT_RULE_SP,		/* a call: the caller's sp is sp + offset */
	SDEPOT_RULE_BP = 9,	/* a call: the caller's sp is bp + offset */
	SDEPOT_RULE_REALIGNED,	/* a call: the caller's sp is stored at bp - offset, its bp at bp */
	SDEPOT_RULE_KERNEL,	/* anything else: the kernel must take this step */
	SDEPOT_RULE_REGS,	/* an exception: a whole pt_regs is at sp + offset */
	SDEPOT_RULE_SOFTIRQ,	/* in the softirq loop, where a softirq's stack ends */
	SDEPOT_RULE_END,	/* the outermost frame */
	SDEPOT_RULE_NONE,	/* not a rule */
};

#define SDEPOT_RULE_OFFSET_BITS 12

union sdepot_rule {
	u64 word;	/* 0 if the rule is not known */
	struct {
		s32 ip;	/* all text is in the top 2 GiB */
		union {
			/* Both at once, so that a walk tests the kind with the stack's bounds. */
			u16 stride;
			struct {
				u16 offset : SDEPOT_RULE_OFFSET_BITS;
				u16 kind : 4;
			};
		};
		u16 saved_bp;	/* bytes below the caller's sp, or 0 if bp is untouched */
	};
};

static inline bool sdepot_rule_may_end(union sdepot_rule rule)
{
	return rule.kind >= SDEPOT_RULE_REGS;
}

extern u64 sdepot_rules[1 << SDEPOT_RULE_BITS];

/* The rule for @ip is at this index, or at this index ^ 1. */
static __always_inline u32 sdepot_rule_home(unsigned long ip)
{
	return hash_32(ip, SDEPOT_RULE_BITS);
}

static __always_inline union sdepot_rule sdepot_rule_find(unsigned long ip)
{
	u32 home = sdepot_rule_home(ip);
	union sdepot_rule rule = { READ_ONCE(sdepot_rules[home]) };

	if (unlikely(rule.ip != ip)) {
		rule.word = READ_ONCE(sdepot_rules[home ^ 1]);
		if (rule.ip != ip)
			rule.word = 0;
	}
	return rule;
}

union sdepot_rule sdepot_rule_learn(unsigned long ip);
void sdepot_rules_forget(const struct module *mod);
void sdepot_orc_init(void);

#endif /* _SDEPOT_ORC_H */
