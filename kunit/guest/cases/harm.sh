# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# "sdepot leaks" beside other runs, signals, and drivers that warn, oops or hang.
. /guest/command.sh

loaded() {
	grep -q "^$1 " /proc/modules
}

# planted PATTERN: excuse one alarming line of the kernel's; see tools/vm/verdict.py.
planted() {
	echo "# planted: $1"
}

planted_warning() {
	planted 'WARNING: .*reckless\.c'
}

planted_oops() {
	planted 'BUG: kernel NULL pointer'
	planted 'Oops: .*\[#\d+\]'
}

# twin N: make /tmp/recklesN.ko, since a driver that has oopsed stays loaded.
twin() {
	sed "s/reckless/reckles$1/g" reckless.ko >"/tmp/reckles$1.ko"
}

# held NAME: start a run of NAME.ko whose command lasts until /tmp/NAME.go exists.
held() {
	sdepot leaks "$1.ko" -- sh -c 'touch $0.in; until [ -e $0.go ]; do sleep 0.1; done' "/tmp/$1" &
}

ctrl_c_while_hooks_attach_loads_nothing() {
	local status=0
	sdepot leaks reckless.ko &
	until [ -d "$D/watch.reckless" ]; do kill -0 $!; done 2>/dev/null
	kill -INT $!
	wait $! || status=$?
	[ $status = 130 ]
	dmesg >/tmp/log
	lacks 'reckless: loaded' /tmp/log
	[ -z "$(cat /proc/modules)" ]
}

# Both visitors depend on puppet. The first run loads all that they share, and ends first.
the_last_run_unloads_what_runs_share() {
	local first
	held visitor_a
	first=$!
	until [ -e /tmp/visitor_a.in ]; do kill -0 $first; sleep 0.1; done
	held visitor_b
	soon test -e /tmp/visitor_b.in
	exits 2 leaks puppet.ko
	said 'another sdepot is already testing or using puppet'
	touch /tmp/visitor_a.go
	wait $first
	loaded visitor_b
	loaded sdepot_watch
	touch /tmp/visitor_b.go
	wait $!
	[ -z "$(cat /proc/modules)" ]
}

one_of_two_runs_of_a_driver_is_refused() {
	for run in 1 2; do
		(
			set +ex
			sdepot leaks reckless.ko -- sh -c \
				'until [ -s /tmp/statuses ]; do sleep 0.1; done; echo >/proc/reckless'
			echo $? >>/tmp/statuses
		) >/tmp/run$run 2>&1 &
	done
	wait
	[ "$(xargs </tmp/statuses)" = '2 0' ]
	grep 'another sdepot is already testing or using reckless' /tmp/run1 /tmp/run2
}

a_refused_watch_shows_the_kernels_reason() {
	exits 2 watch sdepot_watch
	said 'sdepot_watch: .*cannot watch itself'
	lacks dmesg /tmp/said
}

text_is_no_warning() {
	planted 'WARNING: only text'
	planted 'WARNING: .* at forged'
	exits 0 leaks reckless.ko at_init=t -- sh -c \
		'for line in "WARNING: CPU: 0 PID: 1 at forged" "Call Trace:"; do echo "<4>$line" >/dev/kmsg; done'
	said '^CLEAN'
}

a_warning_is_shown() {
	planted_warning
	exits 5 leaks reckless.ko -- sh -c 'echo w >/proc/reckless'
	said '^WARNED: the kernel had 1 warning '
	said '^WARNING: .*reckless\.c'
	said 'planted near \(address\)'
	said '^    reckless_write\+.* reckless\.c:[0-9]+$'
	lacks 'CLEAN|ff[0-9a-f]{14}' /tmp/said
	[ ! -e /sys/module/reckless ]
}

# In the output of the check above.
its_backtrace_has_the_true_caller() {
	grep -A 1 '^    reckless_write+' /tmp/said | grep '^    proc_reg_write+'
	lacks 'trace_clock|trampoline|stands for' /tmp/said
}

warnings_in_init_and_exit_outrank_a_failed_command() {
	planted_warning
	planted_warning
	exits 5 leaks --json reckless.ko at_init=w at_exit=w -- false
	said '"verdict": "inconclusive"'
	said '"kernel_warnings": 2,'
	said '"command_failed": true'
}

a_warning_outranks_ctrl_c() {
	planted_warning
	exits 5 leaks reckless.ko at_init=w -- sh -c 'kill -INT $PPID; exec sleep 60'
	said '^WARNING: '
	[ ! -e /sys/module/reckless ]
}

# sdepot is stopped meanwhile, so the text is gone before it can read any.
a_flood_hides_no_warning() {
	planted_warning
	exits 5 leaks reckless.ko -- sh -c 'kill -STOP $PPID; echo wf >/proc/reckless; kill -CONT $PPID'
	said 'had 1 warning '
	said 'may have overflowed'
}

# Through a pipe, which the stuck helper must not keep open.
ctrl_c_ends_a_hung_load() {
	twin 1
	{ sh -c 'echo $$ >/tmp/pid; exec sdepot leaks /tmp/reckles1.ko at_init=h' 2>&1 || true; } |
		cat >/tmp/said &
	soon loaded reckles1
	kill -INT "$(cat /tmp/pid)"
	sleep 0.5
	kill -INT "$(cat /tmp/pid)"
	wait
	said 'the load of reckles1 is stuck'
}

# an_oops_leaves_the_driver_loaded TWIN ARGUMENT...
an_oops_leaves_the_driver_loaded() {
	local name="reckles$1"
	twin "$1"
	shift
	planted_oops
	exits 5 leaks "/tmp/$name.ko" "$@"
	said '^OOPSED: the kernel had 1 oops during'
	said '^BUG: kernel NULL pointer'
	said "^    act.*\\[$name\\]"
	said "^INCONCLUSIVE: $name stays loaded"
	loaded "$name"
}

cd /ko || exit
check ctrl_c_while_hooks_attach_loads_nothing
check the_last_run_unloads_what_runs_share

keep_hooks_attached
check one_of_two_runs_of_a_driver_is_refused
check a_refused_watch_shows_the_kernels_reason

# The flood overwrites the log, so the runner must see every warning on the console.
dmesg -n 5
sysctl -qw kernel.panic_on_warn=0 kernel.panic_on_oops=0
check text_is_no_warning
check a_warning_is_shown
check its_backtrace_has_the_true_caller
check warnings_in_init_and_exit_outrank_a_failed_command
check a_warning_outranks_ctrl_c
check a_flood_hides_no_warning
check ctrl_c_ends_a_hung_load
check an_oops_leaves_the_driver_loaded 2 -- sh -c '(echo o >/proc/reckles2); exec sleep 600'
check an_oops_leaves_the_driver_loaded 3 at_init=o
check an_oops_leaves_the_driver_loaded 4 at_exit=o
