// SPDX-License-Identifier: GPL-2.0
/*
 * A function that is inline or notrace has no ftrace site, and can still be a callback. One
 * that is global, or whose address the module stores anywhere, gets a breakpoint instead.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bsearch.h>
#include <linux/glob.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "../returns.h"
#include "breakpoints.h"
#include "entered.h"

#ifdef CONFIG_X86_64
#include <asm/text-patching.h>

struct breakpoint {
	struct kprobe probe;
	struct watch *watch;
	bool from_inside, from_outside;	/* of the module: where it was seen to be called */
};

/* Symbols that are no callbacks: parts and clones, or what serves only KASAN or tracepoints. */
static const char * const ignored[] = {
	"*.cold*", "*.constprop.*", "*.isra.*", "*.part.*", "__pfx_*", "__cfi_*", "__SCT__*",
	"_sub_[ID]_*", "asan.module_*", "__bpf_trace_*", "perf_trace_*", "trace_*",
};

static int on_breakpoint(struct kprobe *probe, struct pt_regs *regs)
{
	struct breakpoint *at = container_of(probe, struct breakpoint, probe);
	struct watch *watch = at->watch;

	if (watch_owns(watch, *(unsigned long *)regs->sp)) {
		WRITE_ONCE(at->from_inside, true);
		return 0;
	}
	WRITE_ONCE(at->from_outside, true);
	if (this_context(true) == IN_NMI)
		return 0;
	entered(watch, returns_hook_at_breakpoint(regs, CALL_INTO_MODULE), regs->ip,
		(const unsigned long []){ regs->di, regs->si, regs->dx });
	return 0;
}

static int compare_with_site(const void *function, const void *site)
{
	const Elf_Sym *sym = function;
	unsigned long ip = *(const unsigned long *)site;

	return ip < sym->st_value ? 1 : -(ip - sym->st_value >= sym->st_size);
}

/* ftrace has sorted its sites. */
static bool is_traced(const struct module *mod, const Elf_Sym *sym)
{
	return bsearch(sym, mod->ftrace_callsites, mod->num_ftrace_callsites, sizeof(long),
		       compare_with_site);
}

static bool is_untraced(const struct member *member, const struct module *mod, const Elf_Sym *sym,
			const char *name)
{
	size_t i;

	/* Code that must not be instrumented cannot allocate. */
	if (ELF_ST_TYPE(sym->st_info) != STT_FUNC || !member_owns(member, sym->st_value + 1) ||
	    sym->st_value - (unsigned long)mod->noinstr_text_start < mod->noinstr_text_size ||
	    is_traced(mod, sym))
		return false;
	for (i = 0; i < ARRAY_SIZE(ignored); i++)
		if (glob_match(ignored[i], name))
			return false;
	return true;
}

/* The module's variables may have red zones between them, and other CPUs may be writing. */
static __no_sanitize_or_inline s32 unchecked_s32(const void *addr)
{
	return *(const s32 *)addr;
}

/* Code has an address as a 32-bit constant at any byte, and data has it as a whole word. */
static void mark_stored(struct xarray *functions, const struct member *member,
			struct sdepot_range where)
{
	const u8 *at = (const u8 *)where.start;
	size_t i;

	for (i = 0; i + sizeof(s32) <= where.size; i++) {
		s32 addr = unchecked_s32(at + i);

		if (member_owns(member, addr + 1L))
			xa_set_mark(functions, (long)addr, XA_MARK_0);
	}
}

/*
 * To register a probe, the kernel decodes all that lies before the next symbol. After the last
 * function that is padding, in which it can run off the final page and oops.
 */
static bool is_risky(const struct member *member, const struct mod_kallsyms *table, unsigned long ip)
{
	const struct sdepot_range *text = in_text(&member->text, ip + 1) ? &member->text : &member->init_text;
	const Elf_Sym *sym;
	u8 beyond;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++)
		if (ELF_ST_TYPE(sym->st_info) == STT_FUNC && sym->st_value > ip &&
		    in_text(text, sym->st_value + MAX_INSN_SIZE))
			return false;
	return get_kernel_nofault(beyond, (u8 *)text->start + text->size + MAX_INSN_SIZE);
}

/* debugfs can disarm every kprobe, and tells nobody. */
static bool is_armed(const struct kprobe *probe)
{
	u8 opcode;

	return !get_kernel_nofault(opcode, probe->addr) && opcode == INT3_INSN_OPCODE;
}

static bool add_breakpoint(struct member *member, unsigned long function)
{
	struct breakpoint *new = member->breakpoints ? kzalloc(sizeof(*new), GFP_KERNEL) : NULL;

	if (!new)
		return false;
	new->watch = member->watch;
	new->probe.addr = (void *)function;
	new->probe.pre_handler = on_breakpoint;
	new->probe.post_handler = stay_a_breakpoint;
	if (register_kprobe(&new->probe)) {
		kfree(new);
		return false;
	}
	member->breakpoints[member->nr_breakpoints++] = &new->probe;
	return is_armed(&new->probe);
}

/* The frames of such a function are still found, unless it ends in a tail call. */
static void give_up_on(struct member *member, unsigned long function)
{
	WRITE_ONCE(member->watch->unwinds_all, true);
	if (!IS_ENABLED(CONFIG_UNWINDER_ORC))
		return;
	pr_err("%s: cannot probe %ps, which may hide a leak\n", member->name, (void *)function);
	WRITE_ONCE(member->watch->unseen_tail_calls, true);
}

/* The section of the module's exit, if that is __exit. Only the exit's task runs code there. */
static int exit_section(const struct module *mod, const struct mod_kallsyms *table)
{
	const Elf_Sym *sym;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++)
		if (ELF_ST_TYPE(sym->st_info) == STT_FUNC && sym->st_value == module_exit_function(mod))
			return is_traced(mod, sym) || !mod->num_ftrace_callsites ? -1 : sym->st_shndx;
	return -1;
}

/* Fill @functions with the untraced ones, and mark those that can be called from outside. */
static void find_callbacks(struct xarray *functions, struct member *member, const struct module *mod,
			   const struct mod_kallsyms *table)
{
	int exit = exit_section(mod, table);
	const Elf_Sym *sym;
	unsigned int i;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++, cond_resched()) {
		/* tail_calls.c knows the exit, and the init, by their tasks. */
		if (!is_untraced(member, mod, sym, table->strtab + sym->st_name) ||
		    sym->st_value == module_exit_function(mod) || sym->st_shndx == exit)
			continue;
		if (member->init_text.size && sym->st_value == (unsigned long)mod->init)
			WRITE_ONCE(member->loader, current);
		else if (xa_err(xa_store(functions, sym->st_value, xa_mk_value(0), GFP_KERNEL)))
			give_up_on(member, sym->st_value);
		else if (ELF_ST_BIND(sym->st_info) != STB_LOCAL)
			xa_set_mark(functions, sym->st_value, XA_MARK_0);
	}
	if (xa_empty(functions))
		return;
	for (i = 0; i < MODULE_REGIONS; i++)
		mark_stored(functions, member, module_region(mod, i));
	mark_stored(functions, member, member->init_text);
}

/* A stripped module has no symbols for its static functions, traced or not. */
static bool may_be_stripped(const struct mod_kallsyms *table)
{
	const Elf_Sym *sym;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++)
		if (sym->st_info == (STB_LOCAL << 4 | STT_FUNC))
			return false;
	return true;
}

void breakpoints_attach(struct member *member, const struct module *mod)
{
	/* The full table lasts as long as the init text. */
	const struct mod_kallsyms *table =
		member->init_text.size ? rcu_dereference_raw(mod->kallsyms) : &mod->core_kallsyms;
	unsigned long function;
	struct xarray functions;
	void *unused;

	/* Our own handlers call sdepot's other modules, so those must have no breakpoints. */
	if (!strcmp(mod->name, "sdepot") || !strcmp(mod->name, "sdepot_trace")) {
		WRITE_ONCE(member->watch->unwinds_all, true);
		return;
	}
	if (may_be_stripped(table))
		WRITE_ONCE(member->watch->unwinds_all, true);
	xa_init(&functions);
	find_callbacks(&functions, member, mod, table);
	member->breakpoints = kvmalloc_array(table->num_symtab, sizeof(void *), GFP_KERNEL);
	xa_for_each_marked(&functions, function, unused, XA_MARK_0)
		if (is_risky(member, table, function) || !add_breakpoint(member, function))
			give_up_on(member, function);
	xa_destroy(&functions);
}

void breakpoints_detach(struct member *member)
{
	unsigned int i;

	for (i = 0; i < member->nr_breakpoints; i++)
		if (range_has(member->regions[0], (unsigned long)member->breakpoints[i]->addr) &&
		    !is_armed(member->breakpoints[i]))
			atomic_long_inc(&member->watch->missed);
	unregister_kprobes(member->breakpoints, member->nr_breakpoints);
	while (member->nr_breakpoints) {
		struct breakpoint *old = container_of(member->breakpoints[--member->nr_breakpoints],
						      struct breakpoint, probe);

		/* A busy helper is sure to be skipped at times, but its caller has a hook. */
		if (old->from_outside || !old->from_inside)
			atomic_long_add(old->probe.nmissed, &member->watch->missed);
		kfree(old);
	}
	kvfree(member->breakpoints);
	member->breakpoints = NULL;
}

#else /* Elsewhere the kernel makes no tail calls, so every frame is found by unwinding. */

void breakpoints_attach(struct member *member, const struct module *mod)
{
	WRITE_ONCE(member->watch->unwinds_all, true);
}

void breakpoints_detach(struct member *member)
{
}
#endif
