# SPDX-License-Identifier: GPL-2.0
# The watcher needs tracepoints, return probes, and arguments from ftrace.
ifeq ($(CONFIG_TRACEPOINTS)$(CONFIG_KRETPROBES)$(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API),yyy)
ifneq ($(CONFIG_DYNAMIC_FTRACE_WITH_REGS)$(CONFIG_DYNAMIC_FTRACE_WITH_ARGS),)
obj-m += sdepot_watch.o

watch-y := main.o lifecycle.o members.o selfcheck.o verdict.o calls.o events.o frames.o
watch-y += origin.o live.o returns.o watch.o peek.o vacated.o
watch-$(CONFIG_UNWINDER_ORC) += tail_calls.o
watch-y += $(addprefix hooks/,attach.o tracepoints.o functions.o allocators.o packets.o dma.o)
watch-y += $(addprefix hooks/,loader.o backtraces.o entries.o breakpoints.o entered.o)
watch-y += $(addprefix hooks/,references.o ids.o failures.o)
watch-y += $(addprefix references/,kinds.o counted.o takers.o)
watch-y += $(addprefix evidence/,judge.o findings.o holders.o handover.o processes.o rules.o)
watch-y += $(addprefix evidence/,scan.o pointers.o owners.o stacks.o objects.o memory.o)
watch-y += $(addprefix evidence/,counts.o leftovers.o armed.o linked.o pointed.o statics.o)
watch-y += $(addprefix evidence/,rises.o words.o flush.o)
watch-y += $(addprefix slab/,slab.o slab_layout.o btf.o batches.o)
sdepot_watch-y := $(addprefix watch/,$(watch-y))
endif
endif
