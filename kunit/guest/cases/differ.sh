# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Our unwinder against the kernel's. The argument is the least number of captures.
. /guest/lib.sh
. /guest/work.sh

T=/sys/kernel/tracing

agree() {
	[ "$(param differ mismatches)" = 0 ] || { dmesg | tail -n 60 | sed 's/^/# /' >/dev/console; false; }
}

# saw DEPOT PATTERN
saw() {
	grep -qE "$2" "$D/$1/stacks"
}

under_load() {
	while [ "$(param differ compared)" -lt "$1" ]; do work; done 2>/dev/null
	agree
	saw task entry_SYSCALL_64
	saw task 'ret_from_fork'
	saw task 'asm_exc_page_fault'
	saw task realigned_twice
	[ "$(stat_of skipping stacks)" -gt 0 ]
	saw second entry_SYSCALL_64
}

after_ids_were_reclaimed() {
	shrink
	work
	agree
	for depot in churning churning2; do
		[ "$(stat_of $depot reclaimed)" -gt 0 ]
		[ "$(stat_of $depot extra_puts)" = 0 ]
	done
}

with_modules_taking_turns() {
	for _ in 1 2 3 4; do
		for name in visitor_a visitor_b; do
			load $name
			rmmod $name
		done
	done
	agree
	saw task 'unloaded. visitor_b_init'
	# They have the same addresses, but each must have had stacks of its own.
	saw task 'unloaded. visitor_a_work'
	saw task 'unloaded. visitor_b_work'
}

through_bpf_and_trampolines() {
	bpf_churn
	agree
	saw task 'bpf_user_rnd_u32'
}

through_kretprobes() {
	echo 'r:one vfs_write' >$T/kprobe_events
	echo 'r:two do_sys_openat2' >>$T/kprobe_events
	echo 1 >$T/events/kprobes/enable
	work
	echo 0 >$T/events/kprobes/enable
	agree
}

with_the_graph_tracer_switched_on_midway() {
	echo 'vfs_* ksys_* kmem_cache_* handle_mm_fault tcp_v4_rcv' >$T/set_ftrace_filter
	{ work; work; } &
	echo function_graph >$T/current_tracer
	work_done=$!
	wait $work_done
	work
	echo nop >$T/current_tracer
	work
	agree
}

# ends_at DEPOT PATTERN: every stack's outermost frame.
ends_at() {
	[ "$(stat_of "$1" stacks)" -gt 0 ]
	awk '/^$/ { print last } { last = $0 }' "$D/$1/stacks" | sort -u >/tmp/ends
	if grep -vE "$2" /tmp/ends; then false; fi
}

interrupt_stacks_end_at_their_entry() {
	ends_at softirq 'handle_softirqs|__do_softirq'
	ends_at hardirq 'asm_sysvec|asm_common_interrupt'
	ends_at nmi 'asm_exc_nmi|end_repeat_nmi'
}

the_cache_did_the_work() {
	echo "# $(param differ compared) captures; $(xargs <"$D/unwinder")"
	awk '{ n[$1] = $2 } END { exit !(n["fast_unwind:"] && n["fallbacks:"] < n["frames:"] / 2) }' \
		"$D/unwinder"
}

mount -t tracefs tracefs $T
prepare_work
load sdepot
load puppet
load differ
check under_load "$1"
check after_ids_were_reclaimed
check with_modules_taking_turns
check interrupt_stacks_end_at_their_entry
check through_bpf_and_trampolines
check through_kretprobes
check with_the_graph_tracer_switched_on_midway
check the_cache_did_the_work
rmmod differ puppet
finish
