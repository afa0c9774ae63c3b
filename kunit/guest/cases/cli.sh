# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# The sdepot command. What it writes to /out, kunit/host/command/profiles.py gives to the real readers.
. /guest/command.sh

DRIP='echo hello 2>/dev/null >/dev/drip; echo 1 >/dev/drip'

as_it_was() {
	[ -z "$(cat /proc/modules)" ]
}

a_leak_is_named_by_function_and_line() {
	exits 1 leaks drip.ko -- sh -c "$DRIP"
	head -n 1 /tmp/said | grep -x "LEAKS: drip leaked 7 bytes in 1 allocation; judged: its own memory and handles, and others' lost memory"
	said '^  1 +7 +1  slab +drip_write  drip.c:15$'
	said '^#1 7 bytes in 1 allocation, lost: nothing points there$'
	lacks "$(printf '\033')|kmalloc|took_" /tmp/said
	as_it_was
}

a_clean_driver_exits_0() {
	exits 0 leaks /ko/notes.ko -- sh -c 'echo x >/dev/notes'
	said '^CLEAN: notes'
	as_it_was
}

dependencies_come_and_go() {
	exits 0 leaks vfat.ko
	as_it_was
}

a_failed_command_exits_4() {
	exits 4 leaks drip.ko -- false
	said 'false failed with status 1'
	said '^FAILED: .*but the command failed'
	exits 4 leaks drip.ko -- no-such-command
	as_it_was
}

a_failed_load_is_judged_too() {
	exits 1 leaks visitor_a.ko fail leak
	said '^LEAKS: visitor_a leaked 5 bytes in 1 allocation, in a load that failed'
	exits 2 leaks visitor_a.ko fail
	as_it_was
}

a_loss_exits_3() {
	load sdepot
	load sdepot_watch max_mib=1
	exits 3 leaks flood.ko total=40000 live=0x9c40
	said '^INCONCLUSIVE'
	said 'records were lost'
	[ ! -e "$D/watch.flood" ]
	rmmod sdepot_watch sdepot
}

repeat_shows_growth() {
	exits 1 leaks --repeat 2 drip.ko -- sh -c "$DRIP"
	said '^ +2 +14 +2 +\+7 +\+1$'
	said '^  1 +14 +2  slab'
}

suppressions_hide_and_unused_ones_are_named() {
	printf '\357\273\277# known\r\n\r\n LEAK: ^Drip_w*e$ \r\nleak:other\r\n' >/tmp/known
	exits 0 leaks --suppress /tmp/known drip.ko -- sh -c "$DRIP"
	said '^Suppressed: 7 bytes'
	said '^Unused suppression: leak:other$'
	echo leak:drip.c:15 >/tmp/line
	exits 0 leaks --suppress /tmp/line drip.ko -- sh -c "$DRIP"
	echo race:x >>/tmp/known
	exits 2 leaks --suppress /tmp/known drip.ko
	said 'line 5 is not of the form'
}

ctrl_c_leaves_nothing_behind() {
	echo old >/tmp/old.pb.gz
	exits 130 leaks -o /tmp/old.pb.gz drip.ko -- sh -c 'kill -INT $PPID; exec sleep 60'
	[ "$(cat /tmp/old.pb.gz*)" = old ]
	as_it_was
}

each_failure_names_its_cause() {
	refused() {
		local message="$1"
		shift
		exits 2 "$@"
		said "$message"
	}
	refused 'there is no module nosuch' leaks nosuch
	refused 'cannot read nosuch.ko' leaks nosuch.ko
	refused 'not a kernel module' leaks /bin/busybox
	refused "no parameter 'ls'; put -- before" leaks drip.ko ls
	refused 'refused .*flood.ko: Invalid' leaks flood.ko total=x
	refused 'cannot write /nowhere/x' leaks -o /nowhere/x drip.ko
	sed "s/vermagic=$(uname -r | cut -c 1-2)/vermagic=0./; s/module_layout/module_layoux/; s/ SMP / XMP /" drip.ko >/tmp/old.ko
	refused 'was built for kernel 0\.' leaks /tmp/old.ko
	cp sdepot /tmp/alone
	fails_with 'sdepot_watch.ko is missing' /tmp/alone watch x
	umount /sys/kernel/debug
	refused 'mount -t debugfs' stats
	mount -t debugfs none /sys/kernel/debug
	mkdir -p /etc
	echo 'user:x:1000:1000::/:/bin/sh' >/etc/passwd
	fails_with 'with sudo' su user -c 'sdepot stats'
	as_it_was

	refused 'drip is in use' leaks drip.ko -- sh -c 'exec 3>/dev/drip; sleep 60 & echo $! >/tmp/holder'
	refused "drip is loaded.*rmmod drip" leaks drip.ko
	refused 'add one, such as' leaks --no-unload drip
	refused "takes no 'ls'" leaks --no-unload drip ls
	refused 'add --no-unload' leaks '*' -- true
	kill "$(cat /tmp/holder)"
	until rmmod drip; do sleep 0.1; done
	as_it_was
}

a_driver_that_stays_loaded() {
	load drip
	exits 0 watch ' DRIP.ko'
	sh -c "$DRIP"
	exits 0 mark
	sh -c "$DRIP; $DRIP"
	exits 0 report Drip
	said '^drip holds 21 bytes in 3 allocations'
	exits 0 report --since-mark --ko drip.ko
	said '^drip holds 14 bytes in 2 allocations since the mark'
	said 'drip.c:15'
	(while [ ! -e /tmp/stop ]; do sh -c "$DRIP"; sleep 0.05; done) 2>/dev/null &
	exits 0 top -n 2 -d 1
	touch /tmp/stop
	wait
	grep -A 2 '^Net growth .* since the mark' /tmp/said | tail -n 1 | grep -E '^ +\+[1-9][0-9]* .* drip_write'
	rmmod drip
	exits 1 report
	exits 0 unwatch drip
	exits 2 report drip
}

a_ring_that_turns_over_is_not_growth() {
	local turn=/sys/module/ring/parameters/turn
	exits 0 watch ring.ko
	load ring
	echo >$turn
	exits 0 mark ring
	for _ in 1 2 3; do echo >$turn; done
	exits 0 report --since-mark --ko ring.ko ring
	said '; net growth: \+144 bytes and \+3 allocations in '
	said '^  1 +\+144 +\+3 +[0-9]+ m?s .* ring_note  ring.c:'
	grep -A 2 '^Turned over' /tmp/said | grep -E ' \+0 +\+0 .* 131072 +64 .* ring_refill  ring.c:'
	exits 0 top -n 1 --ko ring.ko ring
	grep -A 3 '^Net growth' /tmp/said | tail -n 2 | tr -d '\n' | grep -E '^ +\+144 .* ring_note  ring.c:[0-9]+$'
	rmmod ring
	exits 1 report --ko ring.ko --unreached ring
	said '^    ring_note \[ring\] \(inlined\)  ring.c:'
	said "^Reached: 3 of the driver's 4 allocating calls"
	said '^  vmalloc +in ring_init  ring.c:'
	exits 0 unwatch ring
}

# The ring is filled by a tail call, and the spare memory comes from the init text.
a_stripped_driver_has_coverage() {
	exits 0 watch ring.ko
	insmod /stripped/ring.ko spare=1
	echo >/sys/module/ring/parameters/turn
	rmmod ring
	exits 1 report --ko /stripped/ring.ko ring
	said "^Reached: 4 of the driver's 4 allocating calls"
	exits 0 unwatch ring
}

inlined_functions_are_in_a_timeline() {
	load ring
	exits 0 record -m ring.ko -o /tmp/ring.json -- sh -c 'echo >/sys/module/ring/parameters/turn'
	rmmod ring
	grep -q '"ring_note (in ring)"' /tmp/ring.json
}

profiles_are_saved() {
	mkdir /out
	exits 1 leaks --json -o /out/leaks.pb.gz leaky.ko
	cp /tmp/said /out/leaks.json
	exits 0 watch '*'
	ls -lR /sys/bus >/dev/null
	exits 0 export -o /out/before.pb.gz
	exits 0 top -n 2 -d 0.01 '*'
	lacks '\[sdepot' /tmp/said
	load leaky
	exits 0 unwatch --keep '*'
	cp "$D/watch.*/dump" /sys/kernel/notes /sys/module/leaky/notes/.note.gnu.build-id /out
	exits 0 export -o /out/heap.pb.gz
	exits 0 export -o /out/heap.folded
	send /out
}

lockdown_leaves_all_but_loading() {
	load notes
	load sdepot_trace
	id=$(cut -d ' ' -f 1 /proc/notes)
	mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	exits 0 show NOTES "$id" "$(printf ' 0X%X\r' "$id")"
	[ "$(grep -c ' note_add' /tmp/said)" = 2 ]
	exits 2 show notes 99999
	said 'notes has no stack 99999'
	exits 2 show notes 12x
	said 'not an id'
	exits 2 show nobody 1
	said "no depot is called 'nobody'; there is: notes"
	exits 0 stats notes
	said '^live_allocs: 1$'
	exits 0 record -m notes -o /tmp/locked.json -- sh -c 'echo x >/dev/notes'
	grep -q 'note_add (in notes)' /tmp/locked.json
	exits 2 leaks drip.ko
	said 'not signed'
}

cd /ko || exit
check a_leak_is_named_by_function_and_line
check a_clean_driver_exits_0
check dependencies_come_and_go
check a_failed_command_exits_4
check a_failed_load_is_judged_too
check a_loss_exits_3
check repeat_shows_growth
check suppressions_hide_and_unused_ones_are_named
check ctrl_c_leaves_nothing_behind
check each_failure_names_its_cause
check a_driver_that_stays_loaded
check a_ring_that_turns_over_is_not_growth
check a_stripped_driver_has_coverage
check inlined_functions_are_in_a_timeline
check profiles_are_saved
check lockdown_leaves_all_but_loading
