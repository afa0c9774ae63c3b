# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# Recordings under stress. The argument is the number of events that must not be lost.
. /guest/lib.sh

# record OPTION... -- WORDS...: each word is a command for chatter, all in one task.
record() {
	local options=
	while [ "$1" != -- ]; do
		options="$options $1"
		shift
	done
	shift
	# shellcheck disable=SC2086
	sdepot record $options -- sh -c 'for c; do echo "$c" >/sys/module/chatter/parameters/do; done' - "$@" \
		2>/tmp/said
}

wrote() {
	sed -n 's/.*wrote \([0-9]*\) events.*/\1/p' /tmp/said
}

lost() {
	sed -n 's/.*and lost \([0-9]*\).*/\1/p' /tmp/said
}

markers_are_not_lost() {
	record -o /tmp/a.nettrace -- 'register 2' "markers $1"
	[ "$(wrote) $(lost)" = "$1 0" ]
}

allocations_are_not_lost() {
	record -m chatter --features markers -o /tmp/a.nettrace -- "allocations $(($1 / 2))"
	[ "$(wrote) $(lost)" = "$1 0" ]
}

every_loss_is_counted() {
	local before
	before=$(stat_of trace lost_events)
	record --buffer 1 -o /tmp/a.nettrace -- 'register 2' 'markers 20000'
	[ "$(lost)" -gt 0 ]
	[ "$(lost)" = $(($(stat_of trace lost_events) - before)) ]
	[ $(($(wrote) + $(lost))) -ge 20000 ]
}

features_switch_for_each_task() {
	record -o /tmp/a.json -- 'markers 1' 'register 2' 'markers 2' 'features 8' 'markers 4' \
		'features 2' 'markers 8' unregister 'markers 16'
	[ "$(wrote)" = 10 ]
}

interrupts_have_a_timeline() {
	record -o /tmp/a.json -- 'interrupts 50'
	[ "$(wrote)" = 100 ]
	grep -q '"interrupts".*from an NMI.*in_nmi_handler' /tmp/a.json
	lacks 'no label' /tmp/a.json
}

a_sleeper_is_repeated_with_its_stack() {
	local before
	before=$(stat_of trace repeated_samples)
	mkfifo /tmp/fifo
	(read -r _ </tmp/fifo; exec sleep 60) &
	sdepot record -p $! -o /tmp/a.json -- sh -c 'echo >/tmp/fifo; sleep 1'
	kill $!
	grep -q 'do_nanosleep (in vmlinux)' /tmp/a.json
	[ $(($(stat_of trace repeated_samples) - before)) -gt 20 ]
}

tasks_and_drivers_go_at_any_moment() {
	sdepot record -m kettle --hz 1000 -o /tmp/a.json.gz -- sh -ec '
		echo mayflies 100 >/sys/module/chatter/parameters/do
		rmmod chatter
		for i in 1 2 3 4 5; do insmod /ko/kettle.ko; sleep 0.0$i; rmmod kettle; done
		insmod /ko/kettle.ko; sleep 0.2; sdepot unwatch kettle 2>&1 | grep "is using it"; rmmod kettle'
	load chatter
	zcat /tmp/a.json.gz >/tmp/a.json
	grep -qF '"a \"b\";c\\d?[31m?' /tmp/a.json
	grep -q 'kettle_boil (in kettle)' /tmp/a.json
	lacks 'ffff[0-9a-f]{12}|1844674[0-9]{13}' /tmp/a.json
	[ "$(stat_of trace labels_missed)" = 100 ]
}

a_cpu_goes_and_comes_back() {
	local online=/sys/devices/system/cpu/cpu1/online
	sdepot record --hz 1000 -o /tmp/a.json -- sh -ec "
		echo 0 >$online; cat $online >/tmp/states
		echo 1 >$online; cat $online >>/tmp/states
		taskset 2 sh -c 'for c in \"register 2\" \"markers 7\"; do
			echo \$c >/sys/module/chatter/parameters/do; done'" 2>/tmp/said
	[ "$(xargs </tmp/states)" = '0 1' ]
	[ "$(wrote) $(lost)" = '7 0' ]
}

# meminfo KEY, in KiB.
meminfo() {
	awk "/^$1:/ { print \$2 }" /proc/meminfo
}

# Linux 6.1 only logs the failure that later kernels warn of.
kernel_never_warned() {
	dmesg >/tmp/log
	lacks 'failed to allocate ring buffer' /tmp/log
	[ $(($(cat /proc/sys/kernel/tainted) & 512)) = 0 ]
}

# There is room for the first CPU's buffer, but not for the second's.
short_of_memory_is_an_error() {
	local buffer=$(($(meminfo MemTotal) / 5)) status=0
	mkdir /hog
	mount -t tmpfs -o size=100% none /hog
	dd if=/dev/zero of=/hog/file bs=1M count=$((($(meminfo MemAvailable) - buffer * 3 / 2) / 1024))
	fails_with 'memory is too short' sdepot record --buffer $buffer -o /tmp/b.json -- true || status=$?
	umount /hog
	[ $status = 0 ]
	kernel_never_warned
	markers_are_not_lost 10
}

# The signal is sent once the second CPU's buffer is being allocated.
killed_while_starting_harms_nothing() {
	local buffer=$(($(meminfo MemTotal) / 5)) limit status=0
	limit=$(($(meminfo MemFree) - buffer * 9 / 8))
	sdepot record --buffer $buffer -p 1 -o /tmp/b.json &
	while kill -0 $! && [ "$(meminfo MemFree)" -gt $limit ]; do :; done
	kill -KILL $!
	wait $! || status=$?
	[ $status = 137 ]
	[ "$(stat_of trace recording)" = 0 ]
	kernel_never_warned
	markers_are_not_lost 10
}

ctrl_c_gives_a_complete_file() {
	rm /tmp/a.json
	sdepot record -p 1 -o /tmp/a.json &
	until [ "$(stat_of trace recording)" = 1 ]; do sleep 0.1; done
	fails_with 'another recording' sdepot record -o /tmp/b.json -- true
	kill -INT $!
	wait $!
	[ "$(tail -c 14 /tmp/a.json)" = '"counters":[]}' ]
}

a_full_disk_harms_nothing() {
	mkdir /small
	mount -t tmpfs -o size=16k none /small
	echo old >/small/a.nettrace
	if record -o /small/a.nettrace -- 'register 2' 'markers 20000'; then false; fi
	grep 'cannot write /small/a.nettrace: No space left' /tmp/said
	[ "$(ls /small) $(cat /small/a.nettrace)" = 'a.nettrace old' ]
}

every_id_was_given_back() {
	[ "$(stat_of trace stacks)" -gt 0 ]
	[ "$(stat_of trace unused)" = "$(stat_of trace stacks)" ]
	[ "$(stat_of trace extra_puts)" = 0 ]
}

load sdepot
load sdepot_trace
load chatter
check markers_are_not_lost "$1"
check allocations_are_not_lost "$1"
check every_loss_is_counted
check features_switch_for_each_task
check interrupts_have_a_timeline
check a_sleeper_is_repeated_with_its_stack
check tasks_and_drivers_go_at_any_moment
check a_cpu_goes_and_comes_back
check short_of_memory_is_an_error
check killed_while_starting_harms_nothing
check ctrl_c_gives_a_complete_file
check a_full_disk_harms_nothing
check every_id_was_given_back
rmmod chatter sdepot_trace
finish
