// SPDX-License-Identifier: GPL-2.0
/*
 * A function that is inline or notrace has no place for ftrace, and can still be a callback
 * that is handed a packet or ends in a tail call. The few that might get a breakpoint.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bsearch.h>
#include <linux/glob.h>
#include <linux/kprobes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "watch.h"

struct breakpoint {
	struct kprobe probe;
	struct watch *watch;
	bool from_inside, from_outside;	/* the module, it was seen to be called */
};

/* Symbols that are no callbacks: parts and clones, or what serves only KASAN or tracepoints. */
static const char * const ignored[] = {
	"*.cold*", "*.constprop.*", "*.isra.*", "*.part.*", "__pfx_*", "__cfi_*", "__SCT__*",
	"_sub_[ID]_*", "asan.module_*", "__bpf_trace_*", "perf_trace_*", "trace_*",
};

static int on_breakpoint(struct kprobe *probe, struct pt_regs *regs)
{
	struct breakpoint *at = container_of(probe, struct breakpoint, probe);

	if (watch_owns(at->watch, *(unsigned long *)regs->sp)) {
		WRITE_ONCE(at->from_inside, true);
	} else {
		WRITE_ONCE(at->from_outside, true);
		note_arguments(at->watch, regs_get_kernel_argument(regs, 0),
			       regs_get_kernel_argument(regs, 1));
		tailcalls_expect(at->watch, regs, true);
	}
	return 0;
}

/* A probe with one of these is never optimized into a jump. */
static void stay_a_breakpoint(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static bool is_other_code(const u8 *target, const u8 *start, size_t size)
{
	char name[KSYM_SYMBOL_LEN];
	u8 byte;

	if ((size_t)(target - start) < size || get_kernel_nofault(byte, target))
		return false;
	sprint_symbol_no_offset(name, (unsigned long)target);
	return !strstr(name, "return_thunk");
}

/* Bytes that only look like a jump cost a needless probe, so nothing has to be decoded. */
static bool may_jump_away(const u8 *start, size_t size)
{
	const u8 *at, *end = start + size;

	for (at = start; at + 1 < end; at++) {
		const u8 *offset = at[0] == 0xe9 ? at + 1 :
				   at[0] == 0x0f && at[1] >> 4 == 8 ? at + 2 : end;
		s32 distance;

		/* The indirect ones. */
		if (at[0] == 0xff && (at[1] & 0x38) == 0x20)
			return true;
		if (offset + sizeof(distance) > end)
			continue;
		memcpy(&distance, offset, sizeof(distance));
		if (is_other_code(offset + sizeof(distance) + distance, start, size))
			return true;
	}
	return false;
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

static bool is_unseen(const struct watch *watch, const struct module *mod, const Elf_Sym *sym,
		      const char *name)
{
	size_t i;

	/* Code that must not be instrumented cannot allocate. */
	if (ELF_ST_TYPE(sym->st_info) != STT_FUNC || !watch_owns(watch, sym->st_value + 1) ||
	    sym->st_value - (unsigned long)mod->noinstr_text_start < mod->noinstr_text_size ||
	    is_traced(mod, sym))
		return false;
	for (i = 0; i < ARRAY_SIZE(ignored); i++)
		if (glob_match(ignored[i], name))
			return false;
	return true;
}

/* By what it imports, which only the full table says. */
static bool handles_packets(const struct mod_kallsyms *table)
{
	const Elf_Sym *sym;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++)
		if (sym->st_shndx == SHN_UNDEF && strstr(table->strtab + sym->st_name, "skb"))
			return true;
	return false;
}

/*
 * To register a probe, the kernel decodes all that lies before the next symbol. After the last
 * function that is padding, in which it can run off the final page and oops.
 */
static bool is_risky(const struct watch *watch, const struct mod_kallsyms *table, unsigned long ip)
{
	const struct watch_text *text = in_text(&watch->text, ip + 1) ? &watch->text :
									&watch->init_text;
	const Elf_Sym *sym;
	u8 beyond;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++)
		if (ELF_ST_TYPE(sym->st_info) == STT_FUNC && sym->st_value > ip &&
		    in_text(text, sym->st_value + MAX_INSN_SIZE))
			return false;
	return get_kernel_nofault(beyond, (u8 *)text->start + text->size + MAX_INSN_SIZE);
}

/* The section of the module's exit, if that is __exit. exit.c sees to all that is there. */
static int exit_section(const struct module *mod, const struct mod_kallsyms *table)
{
	const Elf_Sym *sym;

	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++)
		if (!strcmp(table->strtab + sym->st_name, "cleanup_module"))
			return is_traced(mod, sym) ? -1 : sym->st_shndx;
	return -1;
}

static int add_probe(struct watch *watch, unsigned long function)
{
	struct breakpoint *new = watch->breakpoints ? kzalloc(sizeof(*new), GFP_KERNEL) : NULL;
	int err;

	if (!new)
		return -ENOMEM;
	new->watch = watch;
	new->probe.addr = (void *)function;
	new->probe.pre_handler = on_breakpoint;
	new->probe.post_handler = stay_a_breakpoint;
	err = register_kprobe(&new->probe);
	if (err)
		kfree(new);
	else
		watch->breakpoints[watch->nr_breakpoints++] = &new->probe;
	return err;
}

void untraced_follow(struct watch *watch, const struct module *mod)
{
	/* The full table lasts as long as the init text. */
	const struct mod_kallsyms *table =
		watch->init_text.size ? rcu_dereference_raw(mod->kallsyms) : &mod->core_kallsyms;
	int exit = exit_section(mod, table);
	bool packets = handles_packets(table);
	const Elf_Sym *sym;

	/* Our own handlers call the depot, which cannot go before us and needs no verdict. */
	if (within_module((unsigned long)sdepot_ledger_add, mod))
		return;
	watch->breakpoints = kvmalloc_array(table->num_symtab, sizeof(void *), GFP_KERNEL);
	for (sym = table->symtab; sym < table->symtab + table->num_symtab; sym++, cond_resched()) {
		const char *name = table->strtab + sym->st_name;
		bool jumps;

		if (sym->st_shndx == exit || !is_unseen(watch, mod, sym, name))
			continue;
		jumps = IS_ENABLED(CONFIG_UNWINDER_ORC) &&
			may_jump_away((void *)sym->st_value, sym->st_size);
		if ((jumps || packets) && !is_risky(watch, table, sym->st_value) &&
		    !add_probe(watch, sym->st_value))
			continue;
		watch->unseen_calls = true;
		if (jumps) {
			pr_err("%s: cannot probe %s, which may hide a leak\n", watch->name, name);
			atomic_long_inc(&watch->missed);
		}
	}
}

void untraced_leave(struct watch *watch)
{
	unregister_kprobes(watch->breakpoints, watch->nr_breakpoints);
	while (watch->nr_breakpoints) {
		struct breakpoint *old = container_of(watch->breakpoints[--watch->nr_breakpoints],
						      struct breakpoint, probe);

		/* A busy helper is sure to be skipped at times, but its caller is on the stack. */
		if (old->from_outside || !old->from_inside)
			atomic_long_add(old->probe.nmissed, &watch->missed);
		kfree(old);
	}
	kvfree(watch->breakpoints);
	watch->breakpoints = NULL;
}
