# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Names that outlive their code. The argument is the number of reloads.
. /guest/lib.sh

FRAME='\+0x[0-9a-f]+/0x[0-9a-f]+'

fresh() {
	puppet destroy
	puppet create "${1:-0}"
}

# names ID NAME: the stack's first frame.
names() {
	lookup puppet "$1" | sed -n 2p | grep -E "^  $2$FRAME \[visitor_.\]$"
}

address() {
	grep "^$1 " /proc/modules | grep -o '0x[0-9a-f]*'
}

init_text_keeps_its_names() {
	fresh
	load visitor_a
	names "$(param puppet previous_id)" '(visitor_a_init|init_module)'
	names "$(param puppet id)" visitor_a_work
	[ "$(cat /sys/module/visitor_a/refcnt)" = 0 ]
	rmmod visitor_a
	names "$(param puppet previous_id)" '\(unloaded\) (visitor_a_init|init_module)'
}

next_module_at_the_address_has_its_own() {
	fresh
	# The kernel may not hand out the same address at first.
	for _ in $(seq 10); do
		load visitor_a
		a=$(param puppet id)
		at=$(address visitor_a)
		rmmod visitor_a
		names "$a" '\(unloaded\) visitor_a_work'
		load visitor_b
		[ "$(address visitor_b)" = "$at" ] && break
		rmmod visitor_b
	done
	[ "$(param puppet id)" != "$a" ]
	names "$(param puppet id)" visitor_b_work
	names "$a" '\(unloaded\) visitor_a_work'
	rmmod visitor_b
}

failed_load_keeps_its_names() {
	fresh
	fails_with 'No such device' load visitor_a fail=1
	names "$(param puppet previous_id)" '\(unloaded\) (visitor_a_init|init_module)'
	names "$(param puppet id)" '\(unloaded\) visitor_a_work'
}

names_move_with_packed_records() {
	fresh
	load visitor_a
	a=$(param puppet id)
	rmmod visitor_a
	load visitor_b
	b=$(param puppet id)
	puppet fill 5000
	bytes=$(stat_of puppet bytes)
	puppet pack
	[ "$(stat_of puppet bytes)" -lt "$bytes" ]
	names "$b" visitor_b_work
	rmmod visitor_b
	names "$a" '\(unloaded\) visitor_a_work'
	names "$b" '\(unloaded\) visitor_b_work'
}

reload() {
	set +x
	for _ in $(seq "$1"); do
		load visitor_a
		rmmod visitor_a
	done
	set -x
	names "$(param puppet id)" '\(unloaded\) visitor_a_work'
	[ "$(stat_of puppet dropped)" = 0 ]
	[ "$(stat_of puppet names_lost)" = 0 ]
	[ "$(stat_of puppet bytes)" -le "$(stat_of puppet max_bytes)" ]
}

reloads_stay_within_the_budget() {
	fresh 1048576
	reload "$1"
}

# They need more than this budget in all, so their names must be reclaimed with them.
counted_reloads_pass_through_the_smallest_depot() {
	fresh 65536
	param puppet counted 1
	reload "$1"
	param puppet counted 0
}

full_depot_still_keeps_names() {
	fresh 65536
	load visitor_a
	a=$(param puppet id)
	puppet fill 3000
	[ "$(stat_of puppet dropped)" -gt 0 ]
	rmmod visitor_a
	names "$a" '\(unloaded\) visitor_a_work'
}

load sdepot
load puppet
check init_text_keeps_its_names
check next_module_at_the_address_has_its_own
check failed_load_keeps_its_names
check names_move_with_packed_records
check full_depot_still_keeps_names
check reloads_stay_within_the_budget "$1"
check counted_reloads_pass_through_the_smallest_depot "$1"
rmmod puppet
finish
