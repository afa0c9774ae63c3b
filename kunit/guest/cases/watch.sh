# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The watcher, on drivers whose every allocation is known.
. /guest/lib.sh
. /guest/watching.sh

modules=/sys/module/sdepot_watch/parameters/modules

reports_the_planted_leaks() {
	planted
	[ "$(wc -l </tmp/planted)" = 31 ]
	[ "$(cat "$D/watch.leaky/verdict")" = leaks ]
	sites leaky leaky | grep -v ' cached ' | sed s/cleanup_module/leak_in_exit/\;s/init_module/leak_in_init/ |
		sort | diff /tmp/planted -
	[ "$(stat_of watch.leaky live_bytes)" = "$(awk '$2 == "direct" { n += $5 } END { print n }' /tmp/planted)" ]
	[ "$(stat_of watch.leaky indirect_allocs)" = 8 ]
}

a_callback_that_jumped_away_keeps_its_place() {
	sed -n '/leak_beneath_tail_call/,/make_tail_calls/s/.* \([a-z_]*\)+.*/\1/p' "$D/watch.leaky/allocs" |
		xargs | grep -x 'leak_beneath_tail_call idr_for_each recurse_by_tail_call idr_for_each make_tail_calls'
}

# kmemleak sees no pages, cannot name init text or a tail call, and takes a devm list or
# a static tree for a user.
kmemleak_agrees() {
	local leaks=/sys/kernel/debug/kmemleak
	echo scan >$leaks
	sleep 6
	echo scan >$leaks
	echo scan >$leaks
	awk '$1 == "unreferenced" { bytes = $5 + 0 }
		bytes && $NF == "[leaky]" {
			name = $(NF - 1)
			sub(/[.+].*/, "", name)
			n[name]++
			size[name] += bytes
			bytes = 0
		}
		END { for (name in n) print name, n[name], size[name] }' $leaks >/tmp/theirs
	sites leaky leaky | awk '$3 == "slab" && $2 != "cached" && $1 !~ /devm|trees|init|in_tail/' >/tmp/ours
	[ "$(wc -l </tmp/ours)" = 12 ]
	# Its sizes are rounded up to the slab's, and a stale word can hide an object from it.
	awk 'FILENAME ~ /theirs/ { n[$1] = $2; size[$1] = $3; next }
		{ ours += $4; theirs += n[$1] }
		n[$1] > $4 || (n[$1] == $4 && (size[$1] < $5 || size[$1] > 2 * $5)) { wrong = 1 }
		END { print "# kmemleak found", theirs, "of", ours; exit wrong || theirs < ours - 2 }' /tmp/theirs /tmp/ours
}

awkward_frees_net_to_zero() {
	for _ in 1 2; do
		load tidy
		rmmod tidy
		is_clean tidy
	done
	[ "$(stat_of watch.tidy total_allocs)" -gt 8000 ]
	[ "$(stat_of watch.tidy loads)" = 2 ]
	sites tidy tidy | grep 'cached slab'
	grep get_anon_bdev "$D/watch.tidy/allocs"
}

names_survive_another_module_at_the_address() {
	load tidy
	reports_the_planted_leaks
	grep -F '(unloaded) leak_kmalloc+' "$D/watch.leaky/allocs"
	lacks 'tidy|took_|ffff' "$D/watch.leaky/allocs"
	rmmod tidy
}

allocs_are_largest_first() {
	awk '/^[0-9]/ { print $1 }' "$D/watch.leaky/allocs" >/tmp/sizes
	sort -rn /tmp/sizes | cmp - /tmp/sizes
}

names_are_taken_as_typed() {
	printf ' LEAKY,\r\n\r\n tidy.ko , visitor-a leaky\r\n' >$modules
	[ "$(cat $modules)" = leaky,tidy,visitor_a ]
	fails_with 'Invalid argument' param sdepot_watch modules '../x'
	fails_with 'too long' param sdepot_watch modules "$(seq -s, 100 140)"
	[ "$(cat $modules)" = leaky,tidy,visitor_a ]
	[ "$(cat "$D/watch.visitor_a/verdict")" = waiting ]
}

results_stay_until_cleared() {
	param sdepot_watch modules ''
	reports_the_planted_leaks
	param sdepot_watch clear leaky tidy visitor_a
	[ ! -e "$D/watch.leaky" ]
	fails_with 'No such file' param sdepot_watch clear leaky
}

nothing_is_attached_when_nothing_is_watched() {
	mount -t tracefs none /sys/kernel/tracing
	cat /sys/kernel/debug/kprobes/list /sys/kernel/tracing/enabled_functions >/tmp/attached
	[ ! -s /tmp/attached ]
}

a_loaded_module_and_a_mark() {
	load puppet
	param sdepot_watch modules puppet
	puppet create 0
	param sdepot mark watch.puppet
	grep -q indirect "$D/watch.puppet/allocs"
	cat "$D/watch.puppet/allocs_since_mark" >/tmp/newer
	[ ! -s /tmp/newer ]
	puppet fill 3000
	[ -n "$(cat "$D/watch.puppet/allocs_since_mark")" ]
	[ "$(cat "$D/watch.puppet/verdict")" = loaded ]
	[ "$(stat_of watch.puppet from_init)" = 0 ]
	puppet destroy
	rmmod puppet
	is_clean puppet
}

# The driver is called by a write to a file, which must not make its memory cached.
the_whole_kernel_leaves_a_driver_its_own() {
	load puppet
	param sdepot_watch modules '*'
	puppet create 0
	sites '*' puppet | grep ' direct slab '
	param sdepot_watch modules ''
	puppet destroy
	rmmod puppet
}

only_a_forgotten_acpi_handler_is_a_leak() {
	param sdepot_watch modules firmware
	load firmware
	rmmod firmware
	is_clean firmware
	load firmware leak=1
	rmmod firmware
	[ "$(cat "$D/watch.firmware/verdict")" = leaks ]
	# Four handlers, and a lock for each of the two of an address space.
	[ "$(stat_of watch.firmware indirect_allocs)" = 6 ]
}

a_lost_record_is_never_clean() {
	param sdepot_watch max_mib 1
	param sdepot_watch modules flood
	load flood total=40000 live=40000
	rmmod flood
	[ "$(stat_of watch.flood lost)" -gt 0 ]
	[ "$(cat "$D/watch.flood/verdict")" = inconclusive ]
}

# Only a driver's untraced callbacks depend on kprobes, and only where there are tail calls.
disarmed_kprobes_hide_nothing() {
	param sdepot_watch modules tidy,leaky
	echo 0 >/sys/kernel/debug/kprobes/enabled
	load tidy
	load leaky
	rmmod tidy leaky
	echo 1 >/sys/kernel/debug/kprobes/enabled
	is_clean tidy
	# Only a kernel that unwinds with ORC makes tail calls.
	[ "$(cat "$D/watch.leaky/verdict")" = "$(grep -q ' orc_lookup$\| unwind_module_init$' /proc/kallsyms && echo inconclusive || echo leaks)" ]
	param sdepot_watch clear leaky
}

the_graph_tracer_spoils_no_stack() {
	param sdepot_watch modules leaky
	echo '*:mod:leaky' >/sys/kernel/tracing/set_ftrace_filter
	echo function_graph >/sys/kernel/tracing/current_tracer
	load leaky
	rmmod leaky
	echo nop >/sys/kernel/tracing/current_tracer
	[ "$(cat "$D/watch.leaky/verdict")" = inconclusive ]
	grep -q do_one_initcall "$D/watch.leaky/allocs"
	lacks return_to_handler "$D/watch.leaky/allocs"
}

cma_free() {
	awk '$1 == "CmaFree:" { print $2 }' /proc/meminfo
}

coherent_memory_came_from_cma() {
	[ $((cma_before - $(cma_free))) -ge 1024 ]
}

# A leak that is held takes seconds to settle. A slow machine may need another try to get in.
stopping_a_watch_holds_up_no_load() {
	local state
	for _ in 1 2 3; do
		param sdepot_watch modules leaky
		load leaky
		rmmod leaky
		param sdepot_watch modules '' &
		usleep 100000
		load puppet
		state=$(stat_of watch.leaky state)
		wait $!
		rmmod puppet
		[ "$(cat "$D/watch.leaky/verdict")" = leaks ]
		param sdepot_watch clear leaky
		[ "$state" != 2 ] || return 0
	done
	false
}

ip link set lo up
cma_before=$(cma_free)
load sdepot
load sdepot_watch modules=leaky,tidy
load leaky
if [ -e /sys/kernel/debug/kmemleak ]; then
	check kmemleak_agrees
fi
rmmod leaky
check reports_the_planted_leaks
if [ "${cma_before:-0}" -gt 0 ]; then
	check coherent_memory_came_from_cma
fi
check a_callback_that_jumped_away_keeps_its_place
check awkward_frees_net_to_zero
check names_survive_another_module_at_the_address
check allocs_are_largest_first
check names_are_taken_as_typed
check results_stay_until_cleared
check nothing_is_attached_when_nothing_is_watched
check stopping_a_watch_holds_up_no_load
check a_loaded_module_and_a_mark
check the_whole_kernel_leaves_a_driver_its_own
if [ -e /sys/bus/acpi/devices/PNP0C0F:00 ]; then
	check only_a_forgotten_acpi_handler_is_a_leak
fi
check a_lost_record_is_never_clean
check disarmed_kprobes_hide_nothing
check the_graph_tracer_spoils_no_stack
rmmod sdepot_watch sdepot
