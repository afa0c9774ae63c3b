# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a driver's own ledger shows and logs.
. /guest/lib.sh

clerk() {
	for command; do param clerk "do" "$command"; done
}

# brief: from standard input, each heading and the function that follows it.
brief() {
	awk '/^ / && heading { sub(/[.+].*/, ""); print heading, $NF; heading = "" }
		/^[^ ]/ { sub(/, oldest [0-9]+ ms/, ""); sub(/; id [0-9]+/, ""); heading = $0 }'
}

# logged LINES: wait for the worker, and compare.
logged() {
	for _ in $(seq 50); do
		[ "$(dmesg | sed 's/^sdepot: \(clerk: \)\?//' | brief)" != "$1" ] || return 0
		sleep 0.1
	done
	dmesg
	return 1
}

rows_are_exact_and_largest_first() {
	clerk 'buy 10' 'buy 20' 'borrow 25' 'sell 10'
	[ "$(brief <"$D/clerk/allocs")" = "25 bytes in 1 allocations; 25 bytes in 1 ever clerk_borrows
20 bytes in 1 allocations; 30 bytes in 2 ever clerk_buys" ]
	[ "$(stat_of clerk live_allocs) $(stat_of clerk live_bytes)" = '2 45' ]
}

the_oldest_record_gives_the_age() {
	sleep 1
	clerk 'buy 1'
	grep -E '^21 bytes.*oldest [0-9]{4,5} ms' "$D/clerk/allocs"
	clerk 'sell 1'
}

a_mark_shows_what_is_new_and_live() {
	printf ' CLERK\r\n' >/sys/module/sdepot/parameters/mark
	clerk 'buy 2' 'buy 4' 'sell 4'
	brief <"$D/clerk/allocs_since_mark" | cut -d ';' -f 1 >/tmp/new
	[ "$(cat /tmp/new)" = '2 bytes in 1 allocations' ]
	fails_with 'No such file' param sdepot mark nobody
}

a_double_release_is_logged_with_three_stacks() {
	dmesg -c
	clerk 'sell 2' 'return 2'
	logged 'double release: clerk_returns
first released at: clerk_sells
recorded at: clerk_buys'
}

an_unknown_release_is_logged() {
	dmesg -c
	clerk 'return 999'
	logged 'release of an address that is not live: clerk_returns'
	[ "$(stat_of clerk bad_releases)" = 2 ]
}

destroy_logs_the_leaks_by_name() {
	rmmod clerk
	dmesg -c
	rmmod sdepot
	dmesg | grep 'clerk: leaked 45 bytes in 2 allocations'
	logged '25 bytes in 1 allocations from: clerk_borrows
20 bytes in 1 allocations from: clerk_buys'
}

load sdepot
load clerk
clerk open
check rows_are_exact_and_largest_first
check the_oldest_record_gives_the_age
check a_mark_shows_what_is_new_and_live
check a_double_release_is_logged_with_three_stacks
check an_unknown_release_is_logged
check destroy_logs_the_leaks_by_name
