# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The whole kernel under watch, with default settings. Arguments: allocations in all, and live.
. /guest/lib.sh
. /guest/watching.sh

no_event_is_lost() {
	local key
	for key in lost replaced missed dropped unknown_allocs; do
		[ "$(stat_of 'watch.*' $key)" = 0 ]
	done
	sites '*' flood >/tmp/sites
	grep -x "flood_steady direct slab $1 $(($1 * 16))" /tmp/sites
	grep -x 'flood_burst direct slab 10000 240000' /tmp/sites
}

an_allocation_costs_at_most_48_bytes() {
	local bytes=$(($(stat_of 'watch.*' bytes) + $(stat_of 'watch.*' ledger_bytes)))
	local live
	live=$(stat_of 'watch.*' live_allocs)
	echo "# $bytes bytes for $live live allocations"
	[ $bytes -le $((48 * live)) ]
}

all_is_given_back() {
	rmmod flood
	grep -q '^site ' "$D/watch.*/dump"
	[ "$(sites '*' flood | grep -c ' direct ')" = 0 ]
}

load sdepot
load sdepot_watch 'modules=*'
load flood total="$1" live="$2" burst=10000
check no_event_is_lost "$2"
check an_allocation_costs_at_most_48_bytes
check all_is_given_back
rmmod sdepot_watch sdepot
