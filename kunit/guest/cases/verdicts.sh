# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# Verdicts that the stack of an allocation alone would get wrong. The drivers are in ../drivers.
. /guest/command.sh
. /guest/watching.sh

KNOBS=/sys/module/juggler/parameters
SHARE_IDS='echo >/sys/module/landlord/parameters/share_ids'

# leaked ALLOCATOR FUNCTION: the bytes that the report's table of leaks gives for them.
leaked() {
	awk -v allocator="$1" -v name="$2" '
		/^(#|Covered)/ { exit }
		$0 ~ " " allocator " +" name "[ .+]" { sum += $2 }
		END { print sum + 0 }' /tmp/said
}

# at_least BYTES ALLOCATOR FUNCTION
at_least() {
	[ "$(leaked "$2" "$3")" -ge "$1" ] || show_said
}

# said_after LINES HEADING PATTERN
said_after() {
	grep -E -A "$1" -- "$2" /tmp/said | grep -qE -- "$3" || show_said
}

a_stripped_driver_is_blamed_by_offset() {
	exits 1 leaks /stripped/drip.ko -- sh -c 'for word in hello world 7; do echo $word >/dev/drip; done'
	said '^LEAKS: drip leaked 14 bytes in 2 allocations'
	said '^  1 +14 +2  slab +drip\+0x[0-9a-f]+/'
	exits 0 leaks /stripped/drip.ko -- sh -c 'echo 7 >/dev/drip'
}

memory_from_caches_and_pools_can_leak() {
	exits 0 leaks spill.ko mended=1
	exits 1 leaks spill.ko
}

# These are about the report of the check above. A stale word may hide a page or two.
shmem_pages_leak() { at_least $((60 * 4096)) pages spill_shmem_pages; }
pinned_pages_leak() { at_least $((60 * 4096)) pages spill_pinned_pages; }
huge_pages_leak() { at_least $((8 << 20)) pages spill_huge_pages; }
page_fragments_leak() { at_least $((60 * 32768)) pages spill_fragments; }
routes_leak() { at_least $((60 * 128)) slab spill_routes; }

packets_leak_with_their_pages() {
	at_least $((250 * 200)) slab spill_packets
	at_least $((200 * 1500)) pages spill_packets
	said '^[0-9]+\.[0-9]+ .* pages +spill_packets'
}

# A daemon sends the packets. It is still a part of the command, and disappears when it ends.
a_dropped_packet_names_the_function_that_got_it() {
	local send='ifconfig sink0 10.1.0.1 up
		daemon=$( (sleep 0.2; exec ping -c 5 -i 0.01 -w 1 10.1.0.2) >/dev/null & echo $!)
		while [ -e /proc/$daemon ]; do sleep 0.1; done
		[ "$(cat /sys/class/net/sink0/statistics/tx_dropped)" -gt 0 ]'
	exits 0 leaks sink.ko mended=1 -- sh -c "$send"
	exits 1 leaks sink.ko -- sh -c "$send"
	said '^LEAKS: sink .* allocated by others'
	said '^  1 .* slab +sink_xmit  sink\.c:[0-9]+$'
	said_after 6 '^#[0-9.]+ .* by the command, lost' '^    raw_sendmsg\+'
	said_after 1 '^  last handed to:' '^    sink_xmit\+'
	said '^Kept alive only by #1:'
}

an_unseen_tail_call_is_never_clean() {
	exits 0 leaks opener.ko mended=1 -- cat /proc/opener
	exits 1 leaks opener.ko -- cat /proc/opener /proc/opener
	at_least 64 slab opener_open
	echo 0 >/sys/kernel/debug/kprobes/enabled
	trap 'echo 1 >/sys/kernel/debug/kprobes/enabled' EXIT
	exits '1 3' leaks opener.ko -- cat /proc/opener /proc/opener
}

# a_process_is_named_and_no_leak DRIVER PARAMETER COMMAND
a_process_is_named_and_no_leak() {
	trap 'kill "$(cat /tmp/holder)"' EXIT
	exits 0 leaks "$1.ko" "$2" -- sh -c "$3"' || exit; sleep 600 & echo $! >/tmp/holder'
	said "until the process sleep \\(pid $(cat /tmp/holder)\\) closes"
}

# What sdepot itself loads for a driver is gone by the verdict, and would hold nothing.
with_landlord() {
	load landlord
	trap 'rmmod landlord' EXIT
}

what_a_subsystem_keeps_is_no_leak() {
	with_landlord
	exits 0 leaks tenant.ko mended=1 -- sh -c "$SHARE_IDS"
	said_after 1 ' 512 +1  cached slab +tenant_init' 'held by the variable landlord_table \[landlord\]'
	said ' 800 +4  cached slab +tenant_use_pool'
	said ' cached slab +tenant_take_id'
}

what_is_held_names_its_holder() {
	with_landlord
	exits 1 leaks --repeat 2 tenant.ko
	said '^#[0-9]+ 8 bytes in 1 allocation, held by the variable landlord_lease \[landlord\]$'
	said '^#[0-9]+ 90 bytes in 1 allocation, held by an object of kmalloc-'
	said_after 1 '^  the holder was allocated at:' '^    tenant_sign_lease\+'
	said '^since round 1 '
	said '^ +\+0 +512 +1  cached slab +tenant_init'
}

# The lease is held, so the watcher waits for it to be freed, and the next load comes meanwhile.
a_module_that_comes_back_is_never_clean() {
	load landlord
	exits '1 3' leaks tenant.ko -- sh -c \
		'(while [ -e /sys/module/tenant ]; do usleep 10000; done; insmod tenant.ko mended=1) &'
	said '^LEAKS|loaded the module again'
	soon rmmod tenant
	rmmod landlord
}

a_module_without_ftrace_sites_is_clean() {
	exits 0 leaks ts_fsm.ko
}

the_exact_name_wins() {
	load x_tables
	load xt_RATEEST
	exits 0 watch xt_RATEEST
	exits 0 leaks xt_rateest.ko
	said '^CLEAN: xt_rateest leaked nothing;'
	exits 0 watch xt_rateest.ko
	said 'xt_rateest, which is not loaded yet'
	exits 0 report xt_rateest
	said '^xt_rateest has not been loaded'
	exits 0 unwatch xt-rateest
	exits 0 report xt_RATEEST
	said '^xt_RATEEST holds'
	exits 0 unwatch xt_RATEEST
}

no_unload_leaves_the_machine_as_it_was() {
	exits 1 leaks --no-unload --repeat 2 -o /tmp/drip.folded drip.ko -- sh -c 'echo hello >/dev/drip; true'
	said '^LEAKS: drip leaked 14 bytes in 2 allocations; judged: only lost memory'
	said '^ +2 +14 +2 +\+7 +\+1$'
	grep 'drip_write \[drip\] 14$' /tmp/drip.folded
	[ ! -e /sys/module/drip ]
}

# The balls are allocated under the watch, and move all through its scans.
moving_pointers_are_no_leak() {
	local before
	before=$(cat $KNOBS/throws)
	exits 0 leaks --no-unload --repeat 3 juggler -- sh -c "echo >$KNOBS/fill"
	said ' 25600 +256  cached slab +juggler_fill'
	[ "$(cat $KNOBS/throws)" -gt "$before" ]
}

# only_the_lost_object_is_found NAME
only_the_lost_object_is_found() {
	exits 1 leaks --no-unload --json "$1" -- sh -c "echo >$KNOBS/fill; echo >$KNOBS/drop"
	sed '/"unrelated_sites"/q' /tmp/said >/tmp/leaks
	mv /tmp/leaks /tmp/said
	said '^  "bytes": 77,'
	said '^      "function": "juggler_drop"'
	said '"evidence": "lost"'
	said '"stays_loaded": true'
}

cat_and_echo_find_it_too() {
	param sdepot_watch modules nothing,juggler
	trap 'sdepot unwatch juggler' EXIT
	echo >$KNOBS/fill
	echo >$KNOBS/drop
	param sdepot_watch scan juggler
	[ "$(cat "$D/watch.juggler/verdict")" = leaks ]
	cat "$D/watch.juggler/dump" >>/tmp/all-said
	[ "$(awk '$1 == "site" && $3 != "cached" && $5 { print $5, $6, $12 }' "$D/watch.juggler/dump")" = \
	  '1 77 evidence=lost' ]
	exits 1 report juggler
	said '^LEAKS: juggler leaked 77 bytes in 1 allocation; judged: only its own lost memory'
}

a_forgotten_protocol_leaks() {
	exits 0 leaks protocol.ko mended=1
	exits 1 leaks protocol.ko
	at_least 1 slab protocol_with_own_cache
}

# In the report of the check above.
so_does_its_share_of_a_merged_cache() {
	at_least 1 slab protocol_with_merged_cache
}

stale_pointers_hide_no_leak() {
	load echoes
	param sdepot_watch modules nothing,echoes
	trap 'sdepot unwatch echoes' EXIT
	param echoes lose now
	param sdepot_watch scan echoes
	[ "$(cat "$D/watch.echoes/verdict")" = leaks ]
	sites echoes echoes >/tmp/said
	said '^echoes_on_stack direct slab 8 '
	said '^echoes_in_batch direct slab 1 '
	said '^echoes_in_percpu direct slab 1 '
	said '^echoes_kept cached slab 32 '
}

lockdown_allows_the_scan() {
	mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	only_the_lost_object_is_found juggler
}

no_output_has_an_address() {
	lacks 'ff[0-9a-f]{14}|18[34][0-9]{17}|-[0-9]{10}' /tmp/all-said
}

calls_are_stuffed() {
	grep Stuffing /sys/devices/system/cpu/vulnerabilities/retbleed
}

cd /ko || exit
ifconfig lo up
keep_hooks_attached
if [ "${1-}" = retbleed ]; then
	check calls_are_stuffed
	check what_a_subsystem_keeps_is_no_leak
	exit
fi

check a_stripped_driver_is_blamed_by_offset
check memory_from_caches_and_pools_can_leak
check shmem_pages_leak
check pinned_pages_leak
check huge_pages_leak
check page_fragments_leak
check routes_leak
check packets_leak_with_their_pages
check a_dropped_packet_names_the_function_that_got_it
check an_unseen_tail_call_is_never_clean
check a_process_is_named_and_no_leak dummy numdummies=1 'exec 3</sys/class/net/dummy0/mtu'
check a_process_is_named_and_no_leak loop max_loop=1 'cd /sys/kernel/debug/block/loop0'
check what_a_subsystem_keeps_is_no_leak
check what_is_held_names_its_holder
check a_module_that_comes_back_is_never_clean
check a_module_without_ftrace_sites_is_clean
check the_exact_name_wins
check no_unload_leaves_the_machine_as_it_was
check a_forgotten_protocol_leaks
check so_does_its_share_of_a_merged_cache

load juggler
check moving_pointers_are_no_leak
check only_the_lost_object_is_found '*'
check cat_and_echo_find_it_too
check stale_pointers_hide_no_leak
check lockdown_allows_the_scan
check no_output_has_an_address
