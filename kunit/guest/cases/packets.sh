# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The watcher, on a driver whose packets and connections outlive it.
. /guest/lib.sh
. /guest/watching.sh

deliver_and_unload() {
	ip addr add 10.7.0.1/24 broadcast + dev courier0
	ip link set courier0 up
	param courier deliver 1
	rmmod courier
}

what_the_network_holds_is_no_leak() {
	load courier
	deliver_and_unload
	# The packets did arrive, and still wait.
	grep -E ':270F .* 0+:0*[1-9A-F]' /proc/net/udp
	grep 'FRAG: inuse 1' /proc/net/sockstat
	grep -E 'orphan [1-9]' /proc/net/sockstat
	is_clean courier
}

references_to_it_are_leaks() {
	load courier leak=1
	deliver_and_unload
	[ "$(cat "$D/watch.courier/verdict")" = leaks ]
	planted
	# One of them needs a kernel with page pools.
	[ "$(wc -l </tmp/planted)" = $((9 + $(grep -c ' page_pool_destroy$' /proc/kallsyms))) ]
	sites courier courier | grep -Ev ' cached |^forget' | diff /tmp/planted -
	[ "$(grep -A1 '^site .* indirect slab [1-9]' "$D/watch.courier/dump" | grep -c ' sk_prot_alloc')" = 4 ]
}

a_watch_that_begins_late_judges_the_same() {
	param sdepot_watch modules ''
	param sdepot_watch clear courier
	load courier
	param sdepot_watch modules courier
	deliver_and_unload
	is_clean courier
}

a_connection_of_another_protocol_is_not_judged() {
	param sdepot_watch clear courier
	load courier multipath=1
	deliver_and_unload
	[ "$(cat "$D/watch.courier/verdict")" = inconclusive ]
}

ip link set lo up
echo 1 >/proc/sys/net/ipv4/ip_forward
load_drivers
ip link add v0 type veth
ip addr add 10.8.0.1/24 dev v0
ip link set v0 up
ip link set veth0 up
deaf
load sdepot
load sdepot_watch modules=courier
check what_the_network_holds_is_no_leak
check references_to_it_are_leaks
check a_watch_that_begins_late_judges_the_same
if [ -e /proc/sys/net/mptcp ]; then
	check a_connection_of_another_protocol_is_not_judged
fi
rmmod sdepot_watch sdepot
