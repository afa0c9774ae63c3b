# SPDX-License-Identifier: GPL-2.0
# The watcher needs tracepoints, return probes, and arguments from ftrace.
ifeq ($(CONFIG_TRACEPOINTS)$(CONFIG_KRETPROBES)$(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API),yyy)
ifneq ($(CONFIG_DYNAMIC_FTRACE_WITH_REGS)$(CONFIG_DYNAMIC_FTRACE_WITH_ARGS),)
obj-m += sdepot_watch.o
sdepot_watch-y := $(addprefix watch/,main.o watch.o events.o hooks.o functions.o probes.o rules.o)
sdepot_watch-y += $(addprefix watch/,callbacks.o notes.o verdict.o hasten.o census.o)
sdepot_watch-$(CONFIG_NET) += watch/network.o
sdepot_watch-$(CONFIG_UNWINDER_ORC) += watch/tailcalls.o watch/exit.o
sdepot_watch-$(CONFIG_X86_64) += watch/untraced.o
endif
endif
