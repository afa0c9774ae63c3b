/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks on the kernel's functions, for the events that have no tracepoint.
 *
 *	ON_CALL(vfree, void, const void *, addr)
 *	{
 *		...
 *	}
 *
 * defines vfree_hook, which runs at the start of each vfree(). The result type and the
 * parameters are compared with the kernel's declaration, and a hook that does not fit is never
 * attached. A function that has changed over time has one hook for each form, with ON_CALL_AS().
 * features.sh finds these macros at the start of a line.
 */
#ifndef _SDEPOT_WATCH_HOOKS_FUNCTIONS_H
#define _SDEPOT_WATCH_HOOKS_FUNCTIONS_H

#include "../kernel_headers.h"
#include "../returns.h"

struct hooked_call {
	struct ftrace_regs *regs;
	unsigned long ip;
	unsigned long parent;	/* where it will return to */
	const struct function_hook *hook;
};

struct function_hook {
	const char *symbol;
	void (*run)(const struct hooked_call *call);	/* NULL if its prototype does not fit */
	bool declared;
};

/* Any parameter that fits a register can be read, if it is one of the first six. */
#define HOOK_READ(n, type, name) ({							\
	union { unsigned long word; typeof(type) value; } __arg = {			\
		(n) < 6 ? hook_argument(call->regs, n) : 0 };				\
											\
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && sizeof(type) < sizeof(long))		\
		__arg.word <<= (sizeof(long) - sizeof(type)) * BITS_PER_BYTE;		\
	__arg.value;									\
})
#define HOOK_DECLARE(n, type, name)	type name

#define HOOK_MAP1(m, n, t, a)		m(n, t, a)
#define HOOK_MAP2(m, n, t, a, ...)	m(n, t, a), HOOK_MAP1(m, n + 1, __VA_ARGS__)
#define HOOK_MAP3(m, n, t, a, ...)	m(n, t, a), HOOK_MAP2(m, n + 1, __VA_ARGS__)
#define HOOK_MAP4(m, n, t, a, ...)	m(n, t, a), HOOK_MAP3(m, n + 1, __VA_ARGS__)
#define HOOK_MAP5(m, n, t, a, ...)	m(n, t, a), HOOK_MAP4(m, n + 1, __VA_ARGS__)
#define HOOK_MAP6(m, n, t, a, ...)	m(n, t, a), HOOK_MAP5(m, n + 1, __VA_ARGS__)
#define HOOK_MAP7(m, n, t, a, ...)	m(n, t, a), HOOK_MAP6(m, n + 1, __VA_ARGS__)
#define HOOK_MAP8(m, n, t, a, ...)	m(n, t, a), HOOK_MAP7(m, n + 1, __VA_ARGS__)
#define HOOK_MAP9(m, n, t, a, ...)	m(n, t, a), HOOK_MAP8(m, n + 1, __VA_ARGS__)
#define HOOK_PICK(t1, a1, t2, a2, t3, a3, t4, a4, t5, a5, t6, a6, t7, a7, t8, a8, t9, a9, map, ...) \
	map
#define HOOK_MAP(m, ...)								\
	HOOK_PICK(__VA_ARGS__, HOOK_MAP9, 0, HOOK_MAP8, 0, HOOK_MAP7, 0, HOOK_MAP6, 0,	\
		  HOOK_MAP5, 0, HOOK_MAP4, 0, HOOK_MAP3, 0, HOOK_MAP2, 0, HOOK_MAP1)	\
	(m, 0, __VA_ARGS__)

#define DEFINE_HOOK(name, symbol, fits, declared, ...)					\
static __always_inline void on_##name(const struct hooked_call *call,			\
				      HOOK_MAP(HOOK_DECLARE, __VA_ARGS__));		\
static void run_##name(const struct hooked_call *call)					\
{											\
	on_##name(call, HOOK_MAP(HOOK_READ, __VA_ARGS__));				\
}											\
static const struct function_hook name##_hook = {					\
	symbol, (fits) ? run_##name : NULL, declared					\
};											\
static __always_inline void on_##name(const struct hooked_call *call,			\
				      HOOK_MAP(HOOK_DECLARE, __VA_ARGS__))

#define ON_CALL_AS(function, name, result, ...)						\
	DEFINE_HOOK(name, SDEPOT_SYMBOL_##function,					\
		    __builtin_types_compatible_p(SDEPOT_TYPE_##function,		\
						 result (HOOK_MAP(HOOK_DECLARE, __VA_ARGS__))), \
		    !__builtin_types_compatible_p(SDEPOT_TYPE_##function, void), __VA_ARGS__)

#define ON_CALL(function, ...) ON_CALL_AS(function, function, __VA_ARGS__)

/* For a function that no header declares. It may be inlined, so nothing may depend on the hook. */
#define ON_PRIVATE_CALL(function, ...) DEFINE_HOOK(function, #function, true, false, __VA_ARGS__)

struct open_call *await_result(const struct hooked_call *call, enum call_kind kind,
			       void (*done)(const struct open_call *call, unsigned long result),
			       const void *object, size_t size);

#define MAX_HOOKS	128
#define HOOK_STARTS	2048

/* Hooks that are attached together. A function has at most one hook in a set. */
struct hook_set {
	unsigned long flags;	/* for ftrace */
	struct ftrace_ops ops;
	bool is_located;
	unsigned int nr;
	/* Once it is located: only what this kernel has, sorted by address. */
	struct located_hook {
		unsigned long function;
		const struct function_hook *hook;
	} hooks[MAX_HOOKS];
	u8 start[HOOK_STARTS];	/* by address: where in @hooks to begin the search */
};

void hook_set_add(struct hook_set *set, const struct function_hook *hook);
int hook_set_attach(struct hook_set *set);
void ftrace_detach(struct ftrace_ops *ops);

#endif /* _SDEPOT_WATCH_HOOKS_FUNCTIONS_H */
